#include "pg/planner/table_facts.hpp"

#include "pg/planner/table_reader.hpp"
#include "pg/planner/time_call.hpp"

extern "C" {
#include <access/table.h>
#include <catalog/pg_inherits.h>
#include <utils/hsearch.h>
#include <utils/inval.h>
#include <utils/memutils.h>
#include <utils/rel.h>
}

namespace idgen::pg {
namespace {

struct Subject {
    Oid table;
    uint32 with_descendants;
};

struct Entry {
    Subject subject;
    MemoryContext memory;
    TableFacts* facts;  // null if they could not be read
    List* descendants;
    bool is_stale;
};

HTAB* entries = nullptr;
bool any_is_stale = false;

// This can run while facts are read or used, so it frees nothing.
void on_table_change(Datum /*unused*/, Oid table) {
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, entries);
    while (auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) {
        entry->is_stale = entry->is_stale || table == InvalidOid || table == entry->subject.table ||
                          list_member_oid(entry->descendants, table);
        any_is_stale = any_is_stale || entry->is_stale;
    }
}

// Hands the memory of stale facts to the transaction, which may still be using them.
void drop_stale_entries() {
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, entries);
    while (auto* entry = static_cast<Entry*>(hash_seq_search(&scan))) {
        if (entry->is_stale) {
            MemoryContextSetParent(entry->memory, TopTransactionContext);
            hash_search(entries, &entry->subject, HASH_REMOVE, nullptr);
        }
    }
}

const TableFacts& cached_facts(Subject subject) {
    if (entries == nullptr) {
        HASHCTL shape{};
        shape.keysize = sizeof(Subject);
        shape.entrysize = sizeof(Entry);
        entries = hash_create("idgen table facts", 64, &shape, HASH_ELEM | HASH_BLOBS);
        CacheRegisterRelcacheCallback(on_table_change, 0);
    }
    if (auto* entry = static_cast<Entry*>(hash_search(entries, &subject, HASH_FIND, nullptr))) {
        if (entry->facts != nullptr && !entry->is_stale) {
            return *entry->facts;
        }
        entry->is_stale = any_is_stale = true;
    }
    if (std::exchange(any_is_stale, false)) {
        drop_stale_entries();
    }

    // The entry is made first, so that it hears of a change that comes during the reading.
    MemoryContext memory = AllocSetContextCreate(CacheMemoryContext, "idgen table", ALLOCSET_SMALL_SIZES);
    auto* entry = static_cast<Entry*>(hash_search(entries, &subject, HASH_ENTER, nullptr));
    *entry = {subject, memory, nullptr, NIL, false};
    const auto keep = [&](const List* list) {
        MemoryContext before = MemoryContextSwitchTo(memory);
        List* kept = copy(list);
        MemoryContextSwitchTo(before);
        return kept;
    };
    List* descendants = subject.with_descendants != 0
                            ? keep(list_delete_first(find_all_inheritors(subject.table, NoLock, nullptr)))
                            : NIL;
    entry->descendants = descendants;
    const TableFacts read = read_facts(subject.table, descendants);
    auto* facts = new (MemoryContextAlloc(memory, sizeof read)) TableFacts{keep(read.checks),
                                                                           keep(read.time_columns),
                                                                           keep(read.index_keys),
                                                                           keep(read.partition_keys),
                                                                           keep(read.restricted_times),
                                                                           keep(read.keys_with_default),
                                                                           descendants};
    // Simplifying an expression can run a user's function, whose queries may have dropped the entry.
    entry = static_cast<Entry*>(hash_search(entries, &subject, HASH_FIND, nullptr));
    if (entry != nullptr && entry->memory == memory) {
        entry->facts = facts;
    }
    return *facts;
}

// Searches an expression as the catalog stores it, which is quicker than parsing it.
bool calls_time_function(const char* tree) {
    constexpr std::string_view kLabel = ":funcid ";
    while ((tree = std::strstr(tree, ":funcid ")) != nullptr) {
        tree += kLabel.size();
        const Oid function = atooid(tree);
        if (reads_time(function) || (kUuidExtractTimestamp != InvalidOid &&
                                     (function == kUuidExtractTimestamp || reads_uuid_version(function)))) {
            return true;
        }
    }
    return false;
}

bool tells_of_time(TupleDesc columns) {
    const TupleConstr* constraints = columns->constr;
    for (int i = 0; constraints != nullptr && i < constraints->num_check; ++i) {
        if (calls_time_function(constraints->check[i].ccbin)) {
            return true;
        }
    }
    for (int i = 0;
         constraints != nullptr && constraints->has_generated_stored && i < constraints->num_defval; ++i) {
        if (calls_time_function(constraints->defval[i].adbin)) {
            return true;
        }
    }
    // PostgreSQL's own function for UUIDs can rest on a domain's constraint alone.
    for (int i = 0; kUuidExtractTimestamp != InvalidOid && i < columns->natts; ++i) {
        const FormData_pg_attribute* column = TupleDescAttr(columns, i);
        if (column->atttypid >= FirstNormalObjectId && column->attlen == 16) {
            return true;
        }
    }
    return false;
}

// The last answers of may_tell_of_time, each in the slot of its table's OID.
struct Answer {
    Oid table;
    bool tells;
};
std::array<Answer, 1024> answers{};

void forget_answer(Datum /*unused*/, Oid table) {
    if (table == InvalidOid) {
        answers = {};
    }
    answers[table % answers.size()] = {};
}

}  // namespace

const TableFacts& facts_of(PlannerInfo* root, const RangeTblEntry* table) {
    // TimescaleDB clears `inh`, and then adds the children itself.
    const TableFacts& facts = cached_facts({table->relid, table->inh || has_subclass(table->relid)});
    // A plan depends on a pruned descendant only through what all the tables were found to guarantee.
    if ((facts.time_columns != NIL || facts.checks != NIL) && facts.descendants != NIL &&
        !list_member_oid(root->glob->relationOids, linitial_oid(facts.descendants))) {
        root->glob->relationOids = list_concat(root->glob->relationOids, facts.descendants);
    }
    return facts;
}

const TableFacts& own_facts_of(Oid table) {
    return cached_facts({table, false});
}

bool may_tell_of_time(Oid table) {
    Answer& answer = answers[table % answers.size()];
    if (answer.table != table) {
        static bool is_listening = false;
        if (!std::exchange(is_listening, true)) {
            CacheRegisterRelcacheCallback(forget_answer, 0);
        }
        Relation relation = table_open(table, NoLock);
        TupleDesc columns = RelationGetDescr(relation);
        IncrTupleDescRefCount(columns);
        const bool tells = tells_of_time(columns);
        DecrTupleDescRefCount(columns);
        table_close(relation, NoLock);
        answer = {table, tells};
    }
    return answer.tells;
}

Node* as_stored(Node* expression) {
    Node* result = copy(expression);
    any_node(result, [](Node* part) {
        if (IsA(part, Var)) {
            Var* var = castNode(Var, part);
            *var = *makeVar(1, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0);
        }
        return false;
    });
    return result;
}

}  // namespace idgen::pg
