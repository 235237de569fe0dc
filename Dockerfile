# The official postgres image with idgen in it: docker build --build-arg POSTGRES_TAG=17 -t postgres-idgen .
# The tag must be that of a Debian variant.
ARG POSTGRES_TAG=18

FROM postgres:${POSTGRES_TAG} AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ make libpq-dev "postgresql-server-dev-$PG_MAJOR"
WORKDIR /idgen
COPY . .
RUN make -j "$(nproc)" install PG_CONFIG="/usr/lib/postgresql/$PG_MAJOR/bin/pg_config" DESTDIR=/staged

FROM postgres:${POSTGRES_TAG}
COPY --from=build /staged/usr/ /usr/
COPY LICENSE /usr/share/doc/idgen/LICENSE
