# shellcheck shell=bash
# The ORMs. Debian's Django and SQLAlchemy are too old for the recipes, so without conda their tests are skipped.
# shellcheck source=scripts/lib/node.sh
source "$ROOT/scripts/lib/node.sh"

need_packages ruby-activerecord ruby-railties ruby-pg
pack_npm_package # Drizzle and node-postgres come with its tools.

orm_packages=(python=3.12 django=6.0.3 djangorestframework=3.16.1 sqlalchemy=2.1.4 alembic=1.18.4 psycopg=3.2)
ORMS_PYTHON=$WORK/orms-python-$(cksum <<<"${orm_packages[*]}" | cut -d' ' -f1)/bin/python
if [ ! -e "$ORMS_PYTHON" ] && find_conda >/dev/null; then
    conda_install "${ORMS_PYTHON%/bin/python}" "${orm_packages[@]}"
fi

# Prisma 6 is the last whose command line can migrate without a native engine, which it would fetch from elsewhere.
orm_packages=(prisma@6.19.3 @prisma/client@6.19.3 @prisma/adapter-pg@6.19.3 pg@8.16.3)
PRISMA_MODULES=$WORK/prisma-$(cksum <<<"${orm_packages[*]}" | cut -d' ' -f1)/node_modules
if [ ! -e "$PRISMA_MODULES/.package-lock.json" ]; then
    say "Installing ${orm_packages[*]} from npm"
    npm install --prefix "${PRISMA_MODULES%/*}" --silent --no-audit --no-fund --ignore-scripts "${orm_packages[@]}"
fi
export ORMS_PYTHON PRISMA_MODULES
