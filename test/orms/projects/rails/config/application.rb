require "logger"
require "rails"
require "active_record/railtie"

class Shop < Rails::Application
  config.root = File.expand_path("..", __dir__)
  config.load_defaults Rails::VERSION::STRING.to_f
  config.time_zone = ENV.fetch("TZ")
  # Checking takes a superuser, which only the tests have.
  config.active_record.verify_foreign_keys_for_fixtures = Rails.env.test? if Rails::VERSION::MAJOR >= 7
  config.eager_load = false
  config.secret_key_base = "for tests"
  config.active_record.schema_format = ENV.fetch("SCHEMA_FORMAT").to_sym
end
