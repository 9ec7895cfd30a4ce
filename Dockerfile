FROM python:3.11-slim

WORKDIR /build
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
COPY prompts prompts
COPY plugins plugins
RUN pip install --no-cache-dir --constraint constraints.txt ".[ollama,postgres,server]"
# More extras, as in `--build-arg EXTRAS=anthropic,bedrock,gemini`.
ARG EXTRAS=""
RUN [ -z "$EXTRAS" ] || pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

RUN useradd --create-home memgraph && install -d -o memgraph /data
USER memgraph
WORKDIR /data
# The embedder, which is downloaded on first use, and the server's key are kept with the store.
ENV HOME=/data MEMGRAPH_STORE=/data/memory.db MEMGRAPH_CACHE=/data/models
VOLUME /data
EXPOSE 8377

ENTRYPOINT ["memgraph"]
CMD ["serve", "--host", "0.0.0.0"]
