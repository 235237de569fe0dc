// The functions of a registry: core/sequencing/lease_registry.hpp over the table idgen_lease_records.
#include "core/clock.hpp"
#include "core/sequencing/lease_registry.hpp"
#include "pg/boundary/catalog.hpp"
#include "pg/boundary/datum.hpp"
#include "pg/boundary/errors.hpp"

extern "C" {
#include <access/xact.h>
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
}

namespace idgen::pg {
namespace {

// The first arguments of idgen_lease_acquire, which statements here use as $1 to $3.
struct Caller {
    Datum token = 0, server_key = 0, server_name = 0;
};

class Records {
public:
    // A lease that a crash or a failover of the registry forgot could be granted twice, so the transaction's
    // commit is made to wait for the disk and for any synchronous standbys, whatever the role's settings.
    explicit Records(const Caller& caller = {})
        : table_(quote_qualified_identifier(get_namespace_name(extension_schema()), "idgen_lease_records")),
          caller_(caller) {
        if (synchronous_commit < SYNCHRONOUS_COMMIT_REMOTE_FLUSH) {
            set_config_option("synchronous_commit", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
                              0, false);
        }
    }

    std::optional<LeaseRecord> lock_callers() const { return lock("token_digest = sha256(uuid_send($1))"); }
    std::optional<LeaseRecord> lock_node(std::uint32_t node) const {
        return lock(psprintf("node_id = %u", node));
    }

    // This mode excludes only itself, so renewals go on meanwhile.
    void exclude_other_claims() const { run(psprintf("LOCK %s IN SHARE UPDATE EXCLUSIVE MODE", table_)); }

    std::span<const NodeCandidate> candidates() const {
        run(
            psprintf("SELECT %s, CASE WHEN server_key <> $2 THEN 0 WHEN server_name <> $3 THEN 1 ELSE 2 END "
                     "FROM %s ORDER BY node_id",
                     kColumns, table_));
        auto* all = static_cast<NodeCandidate*>(palloc(sizeof(NodeCandidate) * SPI_processed));
        for (std::uint64_t row = 0; row < SPI_processed; ++row) {
            all[row] = {record(row), DatumGetInt32(column(row, 9))};
        }
        return {all, SPI_processed};
    }

    void update(const LeaseRecord& record) const {
        run(psprintf("UPDATE %s SET (%s) = (%s) WHERE node_id = %u", table_, kColumns, values(record),
                     record.node));
    }

    // A plain INSERT, so that a record which an old snapshot hid is an error and not overwritten.
    void replace_with_callers(const LeaseRecord& record, bool known) const {
        if (known) {
            run(psprintf("DELETE FROM %s WHERE node_id = %u", table_, record.node));
        }
        run(
            psprintf("INSERT INTO %s (%s, token_digest, server_key, server_name) "
                     "VALUES (%s, sha256(uuid_send($1)), $2, $3)",
                     table_, kColumns, values(record)));
    }

    const char* holder_of(std::uint32_t node) const {
        run(psprintf("SELECT server_name FROM %s WHERE node_id = %u", table_, node));
        return excerpt(TextDatumGetCString(column(0, 1)));
    }

private:
    static constexpr const char* kColumns =
        "node_id, span_floor, span_ceiling, reach, renewed, expires, term, returned";

    static const char* values(const LeaseRecord& record) {
        const char* text = psprintf("%u", record.node);
        for (const std::int64_t value : {record.span.floor, record.span.ceiling, record.reach, record.renewed,
                                         record.expires, record.term_ms}) {
            text = psprintf("%s, " INT64_FORMAT, text, value);
        }
        return psprintf("%s, %s", text, record.returned ? "true" : "false");
    }

    static Datum column(std::uint64_t row, int number) {
        bool is_null = false;
        return SPI_getbinval(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, number, &is_null);
    }

    static LeaseRecord record(std::uint64_t row) {
        const auto time = [&](int number) { return DatumGetInt64(column(row, number)); };
        return {DatumGetUInt32(column(row, 1)), {time(2), time(3)}, time(4), time(5), time(6), time(7),
                DatumGetBool(column(row, 8))};
    }

    std::optional<LeaseRecord> lock(const char* condition) const {
        run(psprintf("SELECT %s FROM %s WHERE %s FOR UPDATE", kColumns, table_, condition));
        return SPI_processed > 0 ? std::optional{record(0)} : std::nullopt;
    }

    void run(const char* sql) const {
        std::array<Oid, 3> types{UUIDOID, TEXTOID, TEXTOID};
        std::array values{caller_.token, caller_.server_key, caller_.server_name};
        const auto count = static_cast<int>(std::find(values.begin(), values.end(), 0) - values.begin());
        if (SPI_execute_with_args(sql, count, types.data(), values.data(), nullptr, false, 0) < 0) {
            elog(ERROR, "could not run \"%s\"", sql);
        }
    }

    const char* table_;
    Caller caller_;
};

std::uint32_t node_argument(FunctionCallInfo fcinfo, int index) {
    return field_in_range("node ID", PG_GETARG_INT64(index), 0, low_bits(Layout::kMaxNodeBits));
}

std::optional<std::uint32_t> optional_node_argument(FunctionCallInfo fcinfo, int index) {
    return PG_GETARG_INT64(index) == -1 ? std::nullopt : std::optional{node_argument(fcinfo, index)};
}

UnixMs id_time_argument(FunctionCallInfo fcinfo, int index) {
    return time_in_range(PG_GETARG_INT64(index), kMastodon.time());
}

// A holder drops its lease on these two errors and on no other, since both say that its token has none.

[[noreturn]] void report_pool_full(const LeaseRequest& request, std::span<const NodeCandidate> known,
                                   UnixMs now) {
    int held = 0, ahead = 0;
    for (const NodeCandidate& candidate : known) {
        if (request.wish.accepts(candidate.record.node)) {
            ++(candidate.record.held(now) ? held : ahead);
        }
    }
    ereport(
        ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
        errmsg("the pool of %u-bit node IDs is full: %d held, %d used up to times that the server's clock "
               "has not reached",
               request.wish.bits, held, ahead),
        errhint("The view idgen_leases lists them, and idgen_lease_release() frees that of a stopped "
                "server."));
}

[[noreturn]] void report_unavailable(const LeaseRecord& record, const char* holder,
                                     const LeaseRequest& request, UnixMs now) {
    if (record.held(now)) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
                errmsg("node ID %u is held by \"%s\" until %s", record.node, holder,
                       time_for_message(record.expires)),
                errhint("If that server has stopped, call idgen_lease_release(%u) on the registry.",
                        record.node));
    }
    ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
            errmsg("node ID %u was used up to %s, which is " INT64_FORMAT " ms ahead of the server's clock",
                   record.node, time_for_message(record.span.ceiling), record.span.ceiling - request.clock),
            errhint("Correct the clock, wait, or choose another node ID."));
}

// Finds the caller's record and renews it. A token that has a record never gets a second one, so a request
// whose answer was lost can be sent again.
std::optional<LeaseRecord> renew(const Records& records, const LeaseRequest& request) {
    std::optional<LeaseRecord> record = records.lock_callers();
    if (record && record->returned) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the lease of this token was returned"), errhint("Ask with a new token."));
    }
    if (record) {
        record->renew(request, wall_clock_ms());
        records.update(*record);
    }
    return record;
}

LeaseRecord claim(const Records& records, const LeaseRequest& request) {
    for (;;) {
        const UnixMs now = wall_clock_ms();
        std::optional<std::uint32_t> node = request.wish.exactly;
        if (!node) {
            const std::span known = records.candidates();
            node = choose_node(known, request, now);
            if (!node) {
                report_pool_full(request, known, now);
            }
        }
        // Its last holder may have renewed it since it was chosen.
        const std::optional<LeaseRecord> stored = records.lock_node(*node);
        LeaseRecord record = stored.value_or(LeaseRecord{.node = *node});
        if (record.available(request, now)) {
            record.grant(request, now);
            records.replace_with_callers(record, stored.has_value());
            return record;
        }
        if (request.wish.exactly) {
            report_unavailable(record, records.holder_of(*node), request, now);
        }
    }
}

}  // namespace

IDGEN_FUNCTION(lease_acquire) {
    const LeaseRequest request{
        {optional_node_argument(fcinfo, 3),
         field_in_range("number of node bits", PG_GETARG_INT64(4), 1, NodeWish::kMaxBits)},
        optional_node_argument(fcinfo, 5),
        id_time_argument(fcinfo, 6),
        id_time_argument(fcinfo, 7),
        field_in_range("lease term", PG_GETARG_INT64(8), kShortestLeaseMs, kLongestLeaseMs)};
    if (const UnixMs now = wall_clock_ms(); LeaseRecord::too_far_ahead(request, now)) {
        ereport(
            ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("the server's clock is " INT64_FORMAT " ms ahead of the registry's", request.clock - now),
            errhint("Correct the clock that is wrong. A lead of up to an hour is accepted."));
    }
    SPI_connect();
    const Records records{{PG_GETARG_DATUM(0), PG_GETARG_DATUM(1), PG_GETARG_DATUM(2)}};
    std::optional<LeaseRecord> renewed = renew(records, request);
    if (!renewed) {
        records.exclude_other_claims();
        renewed = renew(records, request);  // An earlier try of the same request may have been one of them.
    }
    const LeaseRecord record = renewed ? *renewed : claim(records, request);
    SPI_finish();
    return row_datum(fcinfo, {integer_datum(record.node), Int64GetDatum(record.span.floor),
                              Int64GetDatum(record.span.ceiling)});
}

IDGEN_FUNCTION(lease_return) {
    const UnixMs end = id_time_argument(fcinfo, 1);
    SPI_connect();
    const Records records{{PG_GETARG_DATUM(0)}};
    if (std::optional<LeaseRecord> record = records.lock_callers(); record && !record->returned) {
        record->take_back(end, wall_clock_ms());
        records.update(*record);
    }
    SPI_finish();
    PG_RETURN_VOID();
}

IDGEN_FUNCTION(lease_release) {
    const std::uint32_t node = node_argument(fcinfo, 0);
    SPI_connect();
    const Records records;
    std::optional<LeaseRecord> record = records.lock_node(node);
    if (!record) {
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("this database has never leased node ID %u", node),
            errhint("Call this in the database that idgen.registry names; idgen_leases lists its nodes."));
    }
    const UnixMs now = wall_clock_ms();
    const bool forgot = record->release(PG_GETARG_BOOL(1), now);
    records.update(*record);
    SPI_finish();
    if (forgot) {
        ereport(WARNING, errmsg("idgen forgot that node ID %u was leased for times far in the future", node),
                errdetail(
                    "New IDs can be duplicates of any that were made there, once the clock gets that far."));
    }
    if (record->held(now)) {
        ereport(NOTICE,
                errmsg("node ID %u will be free at %s, unless its holder renews the lease first", node,
                       time_for_message(record->expires)),
                errhint("If you are sure that the holder has stopped, pass force => true to free it now."));
    }
    return time_datum(record->expires);
}

}  // namespace idgen::pg
