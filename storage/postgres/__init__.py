"""Several replicas on one PostgreSQL database. Importing a module here needs the `postgres` extra."""
