"""The queries, a module for each table. `storage.schema` declares the tables."""
