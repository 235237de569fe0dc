development:
  adapter: postgresql
  database: <%= ENV["PGDATABASE"] %>
test:
  adapter: postgresql
  database: <%= ENV["PGDATABASE"] %>_test
