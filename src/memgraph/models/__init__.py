"""The boundary to chat, embedding and reranking models."""
