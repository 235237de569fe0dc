"""What the tests of idgen_adopt and idgen_backfill share."""

import pytest

OWNER = "installer"
extension_only = pytest.mark.parametrize("edition", ["extension"])


def set_node(admin, node):
    """For the connections that are made afterwards, and this one."""
    if value(admin, "SELECT idgen_version()").endswith("sql"):
        admin.execute(f"SELECT idgen_set_node({node})")
    else:
        admin.execute(f"ALTER DATABASE {admin.info.dbname} SET idgen.node_id = {node}; SET idgen.node_id = {node}")


def run_script(connection, call):
    for (statement,) in connection.execute(call).fetchall():
        connection.execute(statement)


def value(connection, query):
    return connection.execute(query).fetchone()[0]


def notices_of(connection, statement):
    """Runs a statement, and returns its notices and warnings with their hints, one to a line."""
    said = []

    def listen(notice):
        said.append(f"{notice.message_primary} {notice.message_hint or ''}")

    connection.add_notice_handler(listen)
    try:
        connection.execute(statement)
    finally:
        connection.remove_notice_handler(listen)
    return "\n".join(said)
