#include "gateway/reading.hpp"

#include "gateway/failure.hpp"
#include "idgen/idgen.hpp"

namespace idgen::gateway {

IdInfo read_id(const std::string& id, const std::optional<std::string>& format) {
    check_text("id", id);
    if (format) {
        check_text("format", *format);
    }
    std::vector<Reading> readings;
    try {
        readings = inspect_id(id, format.value_or(""));
        // A number is of the default format, unless a link says otherwise.
        const auto is_default = [](const Reading& reading) { return reading.format == kDefaultFormat; };
        if (!format && Pasted::from_text(id).source_format.empty() &&
            std::any_of(readings.begin(), readings.end(), is_default)) {
            readings = inspect_id(id, kDefaultFormat);
        }
    } catch (const Error& error) {
        throw Failure(Fault::kInvalid, error.what());
    }
    const Reading& reading = readings.front();
    IdInfo info{reading.format, reading.time, {}};
    for (const Component& component : reading.components) {
        info.fields.push_back({component.name, component.value, component.quoted});
        if (component.value && component.value->starts_with("\\x")) {
            info.fields.push_back({std::string(component.name) + "_hex", component.value->substr(2), true});
        }
    }
    for (const Component& remark : reading.remarks) {
        info.fields.push_back({remark.name, remark.value, remark.quoted});
    }
    return info;
}

// A whole reading costs more than the rest of a request.
std::optional<UnixMs> time_in(const Format& format, std::string_view id) {
    if (format.layout) {
        return format.layout->time_of(to_integer(id));
    }
    return format.time_in_text != nullptr ? std::optional(format.time_in_text(id)) : std::nullopt;
}

std::optional<std::uint32_t> node_in(const Format& format, std::string_view id) {
    return format.layout && unique_by(format) == UniqueBy::node
               ? std::optional(format.layout->node_of(to_integer(id)))
               : std::nullopt;
}

std::string generator_name(std::optional<std::uint32_t> node) {
    if (!node) {
        return "unassigned";
    }
    if (*node > kTwitter.max_node()) {
        return "node" + std::to_string(*node);
    }
    const std::int64_t id = kTwitter.pack(0, *node, 0);
    return "dc" + std::to_string(kTwitter.datacenter_of(id)) + "-worker" +
           std::to_string(kTwitter.worker_of(id));
}

}  // namespace idgen::gateway
