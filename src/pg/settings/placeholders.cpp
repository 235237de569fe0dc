#include "pg/settings/placeholders.hpp"

#include "pg/boundary/errors.hpp"
#include "pg/boundary/version.hpp"

extern "C" {
#include <utils/memutils.h>
}

namespace idgen::pg {
namespace {

constexpr const char* kStandInText = "-2147483648";
constexpr std::string_view kPrefix = "idgen.";

bool defining = true;
List* unknown_at_load = NIL;

bool is_valid(const char* value, const Demands& demands) {
    int number = 0;
    return demands.accepts != nullptr
               ? demands.accepts(value)
               : parse_int(value, &number, 0, nullptr) && number >= demands.min && number <= demands.max;
}

// Whether a value from that context is taken without a grant. The contexts go from the most trusted down.
bool is_trusted(GucContext from, const Demands& demands) {
    return from <= PGC_SIGHUP || demands.context == PGC_USERSET ||
           (demands.context == PGC_SUSET && from != PGC_USERSET && from != PGC_BACKEND);
}

bool is_ours_and_unknown(const char* name) {
    if (pg_strncasecmp(name, kPrefix.data(), kPrefix.size()) != 0) {
        return false;
    }
    const config_generic* variable = find_variable(name);
    return variable == nullptr || (variable->flags & GUC_CUSTOM_PLACEHOLDER) != 0;
}

List* with_name(List* names, const char* name) {
    for (int i = 0; i < list_length(names); ++i) {
        if (pg_strcasecmp(static_cast<const char*>(list_nth(names, i)), name) == 0) {
            return names;
        }
    }
    return lappend(names, pstrdup(name));
}

void note_unknown_placeholders(void* /*argument*/) {
    const std::span<config_generic*> variables = all_variables();
    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
    for (const config_generic* variable : variables) {
        if ((variable->flags & GUC_CUSTOM_PLACEHOLDER) != 0 && variable->reset_source > PGC_S_FILE &&
            is_ours_and_unknown(variable->name)) {
            unknown_at_load = with_name(unknown_at_load, variable->name);
        }
    }
    MemoryContextSwitchTo(caller);
}

}  // namespace

const char* replace_rejected_values(const char* name, const Demands& demands) {
    if (GetConfigOption(name, true, false) == nullptr) {
        return nullptr;
    }
    config_generic& now = *find_variable(name);
    config_string& placeholder = string_part(now);
    const char* rejected = nullptr;
    char* stand_in = nullptr;
    const auto check = [&](char*& value, GucContext& from, auto&& was_granted) {
        if (value == nullptr ||
            (is_valid(value, demands) &&
             (is_trusted(from, demands) || (demands.context == PGC_SUSET && was_granted())))) {
            return;
        }
        if (rejected == nullptr) {
            rejected = MemoryContextStrdup(TopMemoryContext, excerpt(value));
            stand_in = setting_text(kStandInText);
        }
        value = stand_in;
        from = is_trusted(from, demands) ? from : demands.context;
    };
    check(*placeholder.variable, now.scontext, [&] { return IDGEN_WAS_GRANTED(name, now.srole); });
    for (GucStack* saved = now.stack; saved != nullptr; saved = saved->prev) {
        check(saved->prior.val.stringval, saved->scontext,
              [&] { return IDGEN_WAS_GRANTED(name, saved->srole); });
        if (saved->state == GUC_SET_LOCAL) {
            check(saved->masked.val.stringval, saved->masked_scontext,
                  [&] { return IDGEN_WAS_GRANTED(name, saved->masked_srole); });
        }
    }
    check(placeholder.reset_val, now.reset_scontext,
          [&] { return IDGEN_WAS_GRANTED(name, now.reset_srole); });
    return rejected;
}

bool take_stand_in(int value, void** extra) {
    if (value == kStandIn) {
        *extra = setting_text("");
    }
    return value == kStandIn;
}

bool take_stand_in(char* value, void** extra) {
    if (!defining || std::string_view{value} != kStandInText) {
        return false;
    }
    *value = '\0';
    return take_stand_in(kStandIn, extra);
}

void set_lowest_value(const char* name, int min) {
    integer_part(*find_variable(name)).min = min;
}

// A session's own mistake is answered with a warning, and the files are read when they are needed. Listing
// all settings costs more than the rest of loading, so that waits for the warning about the first one that is
// left.
void end_of_definitions() {
    defining = false;
    ErrorContextCallback on_warning{error_context_stack, note_unknown_placeholders, nullptr};
    error_context_stack = &on_warning;
    reserve_setting_prefix("idgen");
    error_context_stack = on_warning.previous;
}

List* unknown_settings() {
    ConfigVariable* first = nullptr;
    ConfigVariable* last = nullptr;
    for (const char* file : {static_cast<const char*>(ConfigFileName), PG_AUTOCONF_FILENAME}) {
        ParseConfigFile(file, false, nullptr, 0, 0, DEBUG5, &first, &last);
    }
    List* names = list_copy(unknown_at_load);
    for (const ConfigVariable* line = first; line != nullptr; line = line->next) {
        if (line->name != nullptr && is_ours_and_unknown(line->name)) {
            names = with_name(names, line->name);
        }
    }
    return names;
}

}  // namespace idgen::pg
