from alembic import context

# The connection is in a transaction already, so Alembic neither begins nor commits one.
context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
