from alembic import context
from items import Base, engine

options = dict(target_metadata=Base.metadata, compare_server_default=True)
# IGNORE_IDGEN

with engine.connect() as connection:
    context.configure(connection, **options)
    with context.begin_transaction():
        context.run_migrations()
