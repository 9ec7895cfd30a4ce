"""Reading and writing files. These adapters call only the facade."""
