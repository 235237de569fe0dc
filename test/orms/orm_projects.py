"""A small application for each ORM: the files that docs/applications.md prints, and the rest from projects/.

Each has orders with items. Its scenario loads a fixture of an order from two hours ago, inserts 1,000 orders and items,
and prints as JSON the last hour's orders as the recipe's query finds them, each with its items. All but Rails' own
tests runs as a role that is no superuser, and neither the client nor the session is in UTC.
"""

import difflib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from recipes import OWNER, ROOT, code_block, code_blocks
from throwaway import SUPERUSER

PAGE = "applications.md"
CLIENT_ZONE, SESSION_ZONE = "Asia/Kolkata", "America/New_York"


def expect(text, output):
    assert text in output, output


class Project:
    orders, items, format = "orders", "items", "snowflake"
    label = None  # of its row in the page's table for idgen in public
    files = ()  # of the page, where each is a block that starts with its name in a comment
    has_time_column = False
    new_order = "(note) VALUES ('')"
    launcher = ()  # words before each command

    def __init__(self, directory, server, database, edition, schema):
        self.directory, self.server, self.database = directory, server, database
        self.edition, self.schema = edition, schema
        self.environment = {"TZ": CLIENT_ZONE}
        shutil.copytree(Path(__file__).parent / "projects" / type(self).__name__.lower(), directory)
        for name in self.files:
            (code,) = [code for code in code_blocks(PAGE, r"\w+") if code.split("\n")[0].endswith(f" {name}")]
            self.write(name, self.in_schema(code))

    @property
    def installs_idgen(self):
        """Whether the first migration does, so that no database needs it beforehand."""
        return False

    def in_schema(self, code):
        return re.sub(r"\bidgen\.(?=snowflake|idgen_)", "", code) if self.schema == "public" else code

    def write(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text)

    def read(self, name):
        return (self.directory / name).read_text()

    def edit(self, name, old, new):
        expect(old, self.read(name))
        self.write(name, self.read(name).replace(old, new))

    def ignore_idgen(self, name, marker, template):
        """With the extension in public, puts the page's one line for this tool in the file."""
        if (self.edition, self.schema) == ("extension", "public"):
            row = re.search(rf"^\| {self.label} \|.*\| `(.*)` \|$", (ROOT / "docs" / PAGE).read_text(), re.M)
            self.edit(name, f"{marker} IGNORE_IDGEN", template.format(row[1]))

    def run(self, *command, **variables):
        environment = {**self.server.client_environment(self.database, OWNER), **self.environment, **variables}
        done = subprocess.run(
            [*self.launcher, *command],
            cwd=self.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def query(self, sql):
        return self.server.query(sql, database=self.database, user=OWNER)

    def recreate_database(self):
        self.run("dropdb", self.database)
        self.run("createdb", self.database)

    def run_tests(self):
        """Runs the application's own tests, if its framework makes a database and loads fixtures for them."""


class PythonProject(Project):
    def python(self, *arguments, **variables):
        if not os.path.exists(os.environ["ORMS_PYTHON"]):
            pytest.skip("this ORM comes from conda-forge, and there is no conda")
        # Without compiled files, importing the ORM takes most of the time.
        return self.run(os.environ["ORMS_PYTHON"], *arguments, PYTHONPATH=".", PYTHONDONTWRITEBYTECODE="", **variables)

    def scenario(self):
        return self.python("scenario.py")


class Django(PythonProject):
    orders, items = "shop_order", "shop_item"
    files = ("shop/models.py", "shop/serializers.py")
    has_time_column = True

    def manage(self, *arguments):
        return self.python("-m", "django", *arguments)

    def migrate(self):
        self.environment.update(DJANGO_SETTINGS_MODULE="settings", SESSION_ZONE=SESSION_ZONE)
        self.write("shop/__init__.py", "")
        self.write("shop/models.py", self.read("shop/models.py") + "from shop.items import Item\n")
        self.manage("makemigrations", "shop")
        self.manage("migrate")

    def check_for_drift(self):
        expect("No changes detected", self.manage("makemigrations", "--check"))

    def run_tests(self):
        self.manage("dumpdata", "--output=dump.json", "shop.Order")
        expect("Found 1 test", self.manage("test"))

    def reset(self):
        self.manage("migrate", "shop", "zero")
        self.manage("migrate")


class SQLAlchemy(PythonProject):
    label, files = "Alembic", ("models.py",)

    def alembic(self, *arguments):
        return self.python("-m", "alembic", *arguments)

    def migrate(self):
        self.ignore_idgen("migrations/env.py", "#", "options.update({})")
        (self.directory / "migrations/versions").mkdir(exist_ok=True)
        self.alembic("revision", "--autogenerate")
        self.alembic("upgrade", "head")

    def check_for_drift(self):
        expect("No new upgrade operations", self.alembic("check"))

    def reset(self):
        self.python("-c", "from items import Base, engine as e; Base.metadata.drop_all(e); Base.metadata.create_all(e)")


class Rails(Project):
    files = ("db/migrate/20250101000000_create_orders.rb", "app/models/order.rb", "test/test_helper.rb")
    initializer = "config/initializers/idgen.rb"
    has_time_column = True
    new_order = "(updated_at) VALUES (now())"
    schema_format, dump = "ruby", "db/schema.rb"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.write(self.initializer, self.in_schema((ROOT / "clients/rails/idgen.rb").read_text()))
        self.environment["SESSION_ZONE"] = SESSION_ZONE

    def rake(self, *tasks, **variables):
        return self.run("rake", *tasks, SCHEMA_FORMAT=self.schema_format, **variables)

    def migrate(self):
        self.rake("db:migrate")

    def check_for_drift(self):
        """The schema that the dump loads into the test database dumps as the same text."""
        before = self.stable_dump()
        self.rake("db:test:prepare", "db:schema:dump", RAILS_ENV="test")
        differences = "\n".join(difflib.unified_diff(before, self.stable_dump()))
        assert not differences, differences

    def stable_dump(self):
        return re.sub(r"^\\(un)?restrict .*", "", self.read(self.dump), flags=re.M).splitlines()

    def scenario(self):
        return self.rake("scenario")

    def run_tests(self):
        # To load fixtures with foreign keys, Rails turns off all triggers, which takes a superuser.
        variables = {"SCHEMA_FORMAT": self.schema_format, "RAILS_ENV": "test", "PGUSER": SUPERUSER}
        expect(" 0 failures, 0 errors", self.run("ruby", "test/order_test.rb", **variables))

    def reset(self):
        self.rake("db:reset")


class NodeProject(Project):
    modules = None  # the tool's node_modules
    migration = None  # words of the page's commands that make the first migration

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.write("package.json", "{}")
        (self.directory.parent / "node_modules").symlink_to(self.modules)
        package = self.directory / "node_modules/idgen-pg"
        package.mkdir(parents=True)
        self.run("tar", "-xf", os.environ["NPM_ARCHIVE"], "-C", package, "--strip-components=1")

    @property
    def installs_idgen(self):
        return (self.edition, self.schema) == ("plain", "idgen")

    def make_first_migration(self):
        if self.installs_idgen:
            script = code_block(PAGE, "sh", self.migration)
            script = script.replace("npx idgen-pg", "node node_modules/idgen-pg/dist/esm/cli.js")
            self.run("sh", "-ec", script.replace("npx ", "../node_modules/.bin/"))


class Drizzle(NodeProject):
    format, files = "js53", ("schema.ts",)
    modules, migration = ROOT / "clients/js/node_modules", "drizzle-kit"

    def in_schema(self, code):
        return code.replace("idKey(js53", 'idKey(js53, { schema: "" }') if self.schema == "public" else code

    def kit(self, *arguments):
        return self.run("../node_modules/.bin/drizzle-kit", *arguments)

    def migrate(self):
        self.make_first_migration()
        self.kit("generate")
        self.kit("migrate")

    def check_for_drift(self):
        expect("No schema changes", self.kit("generate"))
        # push has no filter for sequences. It tries to drop the extension's, which the server refuses.
        clashes = (self.edition, self.schema) == ("extension", "public")
        expect('DROP SEQUENCE "public"."idgen_' if clashes else "No changes", self.kit("push", "--verbose"))

    def scenario(self):
        return self.run("../node_modules/.bin/tsx", "scenario.ts")

    def reset(self):
        self.recreate_database()
        self.kit("migrate")


class Prisma(NodeProject):
    orders, items = '"Order"', '"Item"'
    label, files = "Prisma", ("prisma/order.prisma", "orders.mjs")
    modules, migration = os.environ["PRISMA_MODULES"], "prisma/migrations"

    def prisma(self, *arguments, **variables):
        offline = {"CHECKPOINT_DISABLE": "1", "PRISMA_HIDE_UPDATE_MESSAGE": "1", "HOME": str(self.directory)}
        return self.run("../node_modules/.bin/prisma", *arguments, **offline, **variables)

    def migrate(self):
        if int(os.environ["PG_VERSION"]) >= 18:
            pytest.skip("Prisma's WASM engine cannot read any NOT NULL column on PostgreSQL 18 (Prisma's issue 29635)")
        self.ignore_idgen("prisma.config.ts", "//", "{},")
        self.edit(self.files[0], "\n}", "\n  items Item[]\n}")
        self.make_first_migration()
        if self.installs_idgen:
            self.prisma("migrate", "deploy")  # The WASM engine cannot apply one migration and write another in one run.
        self.prisma("migrate", "dev", "--name=first")

    def check_for_drift(self):
        expect("Already in sync", self.prisma("migrate", "dev", "--name=second", "--skip-generate"))

    def scenario(self):
        return self.run("node", "scenario.mjs")

    def reset(self):
        if self.schema == "public":
            self.recreate_database()
            self.prisma("migrate", "deploy")
        else:
            self.prisma("migrate", "reset", "--force", "--skip-generate")
