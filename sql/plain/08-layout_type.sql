-- worker_bits are the node's low bits, if it is split into a datacenter and a worker. The type stays when the schema
-- of the public functions is dropped.
DO $type$ BEGIN
    CREATE TYPE idgen_internal.layout AS (epoch_ms bigint, tick_ms integer, time_bits integer, node_bits integer,
                                          worker_bits integer, sequence_bits integer, sequence_first boolean);
EXCEPTION WHEN duplicate_object THEN NULL; END $type$;
