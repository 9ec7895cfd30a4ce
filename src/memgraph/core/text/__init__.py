"""Pure functions over text. Nothing here touches a store or a model."""
