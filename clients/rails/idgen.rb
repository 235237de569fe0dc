# frozen_string_literal: true

# Copy this file to config/initializers. It fits Rails' schema dumps, fixtures and JSON to idgen's keys.
module Idgen
  # idgen's schema, and the format of your keys: snowflake, js53 or uuid_v7.
  FORMAT = "idgen.snowflake"

  STAMP_TRIGGERS = "pg_trigger t JOIN pg_proc p ON p.oid = tgfoid AND proname = 'idgen_stamp_time' AND tgparentid = 0"

  # Rails hashes a fixture's label into a key so small that it reads as the format's first day. After this call, the
  # named fixtures have keys from just after the given times, and the rest from five minutes ago. It applies to every
  # table, so none may have a 32-bit key.
  def self.date_fixtures(times = {})
    require "active_record/fixtures"
    recently = 5.minutes.ago
    times = times.stringify_keys
    boundaries = Hash.new { |all, time| all[time] = select("SELECT #{FORMAT}_from_timestamp(?)", time.iso8601(3)).first }
    ActiveRecord::FixtureSet.singleton_class.prepend(Module.new do
      define_method(:identify) do |label, type = :integer|
        hashed = super(label, type)
        boundary = boundaries[times.fetch(label.to_s, recently)]
        next hashed unless hashed.instance_of?(boundary.class)

        type == :uuid ? boundary[0, 15] + hashed[15..] : boundary + hashed
      end
    end)
  end

  def self.select(*statement)
    ActiveRecord::Base.connection_pool.with_connection { |c| c.select_values(ActiveRecord::Base.sanitize_sql(statement)) }
  end

  # Fixtures are loaded with triggers off, so this does the work of idgen_stamp_time.
  module StampedFixtures
    def table_rows
      columns = Idgen.select(<<~'SQL'.sub("TRIGGERS", STAMP_TRIGGERS), table_name)
        SELECT split_part(encode(tgargs, 'escape'), '\000', 1) FROM TRIGGERS WHERE tgrelid = to_regclass(quote_ident(?))
      SQL
      columns.product(fixtures.to_a).each do |column, (label, fixture)|
        key = model_class.primary_key
        id = fixture[key] || self.class.identify(label, model_class.type_for_attribute(key).type)
        fixture.to_hash[column] ||= Idgen.select("SELECT #{FORMAT}_timestamp(?) AT TIME ZONE 'UTC'", id.to_s).first
      end
      super
    end
  end

  # A new database gets idgen from template1, so schema.rb must not create idgen's schemas again.
  module OwnSchemas
    def schema_names
      super.grep_v(/\Aidgen(_internal)?\z/)
    end
  end

  module SchemaRb
    private

    # The extension's tables, if it is in the schema public.
    def ignored?(table_name)
      super || table_name.start_with?("idgen_")
    end

    # By itself, schema.rb keeps a time column's CHECK, and loses its trigger and the statistics that load idgen.
    def tables(stream)
      super
      @connection.select_values(<<~SQL).each { |statement| stream.puts "  execute #{statement.inspect}" }
        SELECT pg_get_triggerdef(t.oid) FROM #{STAMP_TRIGGERS}
        UNION ALL SELECT d FROM pg_statistic_ext, pg_get_statisticsobjdef(oid) d WHERE strpos(d, '_timestamp(') > 0
        ORDER BY 1
      SQL
    end
  end

  # JavaScript rounds a JSON number beyond 2^53.
  module ExactJson
    def serializable_hash(options = nil)
      super.transform_values { |value| value.is_a?(Integer) && value.bit_length > 53 ? value.to_s : value }
    end
  end
end

ActiveSupport.on_load(:active_record) do
  require "active_record/connection_adapters/postgresql_adapter"
  require "active_record/fixtures"

  prepend Idgen::ExactJson
  ActiveRecord::FixtureSet.prepend(Idgen::StampedFixtures)
  ActiveRecord::ConnectionAdapters::PostgreSQLAdapter.prepend(Idgen::OwnSchemas)
  ActiveRecord::ConnectionAdapters::PostgreSQL::SchemaDumper.prepend(Idgen::SchemaRb)
  ActiveRecord::Tasks::DatabaseTasks.structure_dump_flags ||= %w[--no-comments --exclude-schema=idgen|idgen_internal]
end
