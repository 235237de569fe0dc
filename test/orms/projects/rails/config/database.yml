development: &default
  adapter: postgresql
  database: <%= ENV["PGDATABASE"] %>
  variables:
    timezone: <%= ENV["SESSION_ZONE"] %>
test:
  <<: *default
  database: <%= ENV["PGDATABASE"] %>_test
