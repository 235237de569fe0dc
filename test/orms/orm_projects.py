"""A small application for each ORM: the files that docs/applications.md prints, and the rest from projects/.

Each has orders with items. Its scenario inserts 1,000 of each, and prints the last hour's orders as the recipe's query
finds them: the order's ID, and the ID as its item has it. All runs as a role that is no superuser.
"""

import difflib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from recipes import OWNER, ROOT, code_blocks

PAGE = "applications.md"


def expect(text, output):
    assert text in output, output


class Project:
    orders, items, format = "orders", "items", "snowflake"
    label = None  # of its row in the page's table for idgen in public
    files = ()  # of the page, where each is a block that starts with its name in a comment

    def __init__(self, directory, server, database, edition, schema):
        self.directory, self.server, self.database = directory, server, database
        self.edition, self.schema = edition, schema
        self.environment = {}
        shutil.copytree(Path(__file__).parent / "projects" / type(self).__name__.lower(), directory)
        for name in self.files:
            (code,) = [code for code in code_blocks(PAGE, r"\w+") if code.split("\n")[0].endswith(f" {name}")]
            self.write(name, re.sub(r"\bidgen\.(?=snowflake|js53|uuid_v7)", "", code) if schema == "public" else code)

    def write(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text)

    def read(self, name):
        return (self.directory / name).read_text()

    def edit(self, name, old, new):
        expect(old, self.read(name))
        self.write(name, self.read(name).replace(old, new))

    def ignore_idgen(self, name, marker, template):
        """With idgen in public, puts the page's one line for this tool in the file."""
        if self.schema == "public":
            row = re.search(rf"^\| {self.label} \|.*\| `(.*)` \|$", (ROOT / "docs" / PAGE).read_text(), re.M)
            self.edit(name, f"{marker} IGNORE_IDGEN", template.format(row[1]))

    def run(self, *command, **variables):
        environment = {**self.server.client_environment(self.database, OWNER), **self.environment, **variables}
        done = subprocess.run(
            command,
            cwd=self.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def new_test_database(self):
        self.run("createdb", f"{self.database}_test")
        return f"{self.database}_test"


class PythonProject(Project):
    def python(self, *arguments, **variables):
        if not os.path.exists(os.environ["ORMS_PYTHON"]):
            pytest.skip("this ORM comes from conda-forge, and there is no conda")
        # Without compiled files, importing the ORM takes most of the time.
        return self.run(os.environ["ORMS_PYTHON"], *arguments, PYTHONPATH=".", PYTHONDONTWRITEBYTECODE="", **variables)

    def scenario(self):
        return json.loads(self.python("scenario.py"))


class Django(PythonProject):
    orders, items = "shop_order", "shop_item"
    files = ("shop/models.py", "shop/migrations/0002_idgen.py", "shop/serializers.py")

    def manage(self, *arguments):
        return self.python("-m", "django", *arguments)

    def migrate(self):
        self.environment["DJANGO_SETTINGS_MODULE"] = "settings"
        self.write("shop/__init__.py", "")
        self.write("shop/models.py", self.read("shop/models.py") + "from shop.items import Item\n")
        second = self.directory / self.files[1]
        aside = second.rename(self.directory / "aside")
        self.manage("makemigrations", "shop")
        aside.rename(second)
        self.manage("migrate")

    def check_for_drift(self):
        expect("No changes detected", self.manage("makemigrations", "--check"))

    def make_test_database(self):
        self.manage("dumpdata", "--output=dump.json")
        expect("Found 1 test", self.manage("test", "--keepdb"))
        return f"test_{self.database}"


class SQLAlchemy(PythonProject):
    label, files = "Alembic", ("models.py",)

    def migrate(self):
        self.ignore_idgen("migrations/env.py", "#", "options.update({})")
        (self.directory / "migrations/versions").mkdir(exist_ok=True)
        self.python("-m", "alembic", "revision", "--autogenerate")
        self.python("-m", "alembic", "upgrade", "head")

    def check_for_drift(self):
        expect("No new upgrade operations", self.python("-m", "alembic", "check"))

    def make_test_database(self):
        name = self.new_test_database()
        self.python("-c", "from items import Base, engine; Base.metadata.create_all(engine)", PGDATABASE=name)
        return name


class Rails(Project):
    files = ("db/migrate/20250101000000_create_orders.rb", "app/models/order.rb", "config/initializers/idgen.rb")
    label = "Rails with `schema.rb`"
    schema_format, dump = "sql", "db/structure.sql"

    def rake(self, *tasks, **variables):
        return self.run("rake", *tasks, SCHEMA_FORMAT=self.schema_format, **variables)

    def migrate(self):
        if self.edition == "plain":
            (self.directory / self.files[2]).unlink()
        self.rake("db:migrate")

    def check_for_drift(self):
        """The schema that the dump loads into the test database dumps as the same text."""
        before = self.stable_dump()
        self.rake("db:test:prepare")
        self.rake("db:schema:dump", RAILS_ENV="test")
        differences = "\n".join(difflib.unified_diff(before, self.stable_dump()))
        assert not differences, differences

    def stable_dump(self):
        return re.sub(r"^\\(un)?restrict .*", "", self.read(self.dump), flags=re.M).splitlines()

    def scenario(self):
        return json.loads(self.rake("scenario"))

    def make_test_database(self):
        return f"{self.database}_test"


class NodeProject(Project):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        (self.directory / "node_modules").symlink_to(os.environ["ORMS_NODE_MODULES"])
        self.write("package.json", "{}")


class Drizzle(NodeProject):
    format, files = "js53", ("schema.ts",)

    def kit(self, *arguments):
        return self.run("node_modules/.bin/drizzle-kit", *arguments)

    def migrate(self):
        self.kit("generate")
        self.kit("migrate")

    def check_for_drift(self):
        expect("No schema changes", self.kit("generate"))
        # push has no filter for sequences. It tries to drop the extension's, which the server refuses.
        clashes = (self.edition, self.schema) == ("extension", "public")
        expect('DROP SEQUENCE "public"."idgen_mark"' if clashes else "No changes", self.kit("push", "--verbose"))

    def scenario(self):
        return json.loads(self.run("node_modules/.bin/tsx", "scenario.ts"))

    def make_test_database(self):
        name = self.new_test_database()
        self.server.query(self.kit("export"), database=name, user=OWNER)
        return name


class Prisma(NodeProject):
    orders, items = '"Order"', '"Item"'
    label, files = "Prisma", ("prisma/order.prisma", "orders.mjs")

    def prisma(self, *arguments, **variables):
        offline = {"CHECKPOINT_DISABLE": "1", "PRISMA_HIDE_UPDATE_MESSAGE": "1", "HOME": str(self.directory)}
        return self.run("node_modules/.bin/prisma", *arguments, **offline, **variables)

    def migrate(self):
        if int(os.environ["PG_VERSION"]) >= 18:
            pytest.skip("Prisma's WASM engine cannot read any NOT NULL column on PostgreSQL 18 (Prisma's issue 29635)")
        self.ignore_idgen("prisma.config.ts", "//", "{},")
        self.edit(self.files[0], "\n}", "\n  items Item[]\n}")
        self.prisma("migrate", "dev", "--name=first")

    def check_for_drift(self):
        expect("Already in sync", self.prisma("migrate", "dev", "--name=second", "--skip-generate"))

    def scenario(self):
        return json.loads(self.run("node", "scenario.mjs"))

    def make_test_database(self):
        name = self.new_test_database()
        self.prisma("migrate", "deploy", PGDATABASE=name)
        return name
