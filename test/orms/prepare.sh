# shellcheck shell=bash
# The ORMs. Debian's Django and SQLAlchemy are too old for the recipes, so without conda their tests are skipped.

need_packages ruby-activerecord ruby-railties ruby-pg
command -v node >/dev/null || need_packages nodejs
command -v npm >/dev/null || need_packages npm

orm_packages=(python=3.12 django=5.2.9 djangorestframework=3.16.1 sqlalchemy=2.1.4 alembic=1.18.4 psycopg=3.2)
ORMS_PYTHON=$WORK/orms-python-$(cksum <<<"${orm_packages[*]}" | cut -d' ' -f1)/bin/python
if [ ! -e "$ORMS_PYTHON" ] && find_conda >/dev/null; then
    conda_install "${ORMS_PYTHON%/bin/python}" "${orm_packages[@]}"
fi

# Prisma 6 is the last whose command line can migrate without a native engine, which it would fetch from elsewhere.
orm_packages=(prisma@6.19.3 @prisma/client@6.19.3 @prisma/adapter-pg@6.19.3 drizzle-orm@0.45.4 drizzle-kit@0.31.11
    pg@8.16.3)
ORMS_NODE_MODULES=$WORK/orms-node-$(cksum <<<"${orm_packages[*]}" | cut -d' ' -f1)/node_modules
if [ ! -e "$ORMS_NODE_MODULES/.package-lock.json" ]; then
    say "Installing ${orm_packages[*]} from npm"
    npm install --prefix "${ORMS_NODE_MODULES%/*}" --silent --no-audit --no-fund --ignore-scripts "${orm_packages[@]}"
fi
export ORMS_PYTHON ORMS_NODE_MODULES
