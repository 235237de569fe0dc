#include "gateway/rest_api.hpp"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "embedded.hpp"
#include "gateway/failure.hpp"
#include "gateway/reading.hpp"

namespace idgen::gateway {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kInfoPrefix = "/api/v1/ids/";
constexpr std::string_view kInfoSuffix = "/info";

constexpr const char* kJsonType = "application/json";

// Errors quote the request, which need not be UTF-8.
HttpResponse respond_json(const Json& body, int status = 200, const char* content_type = kJsonType) {
    return {status, content_type, body.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n',
            status == 401   ? "WWW-Authenticate: Bearer realm=\"idgen\""
            : status == 503 ? "Retry-After: 1"
                            : ""};
}

// RFC 9457. With the type about:blank, the title is the status's own phrase (section 4.2.1).
HttpResponse problem(int status, const std::string& detail) {
    static const std::map<int, const char*> titles{
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {413, "Content Too Large"},
        {414, "URI Too Long"},
        {415, "Unsupported Media Type"},
        {422, "Unprocessable Content"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {503, "Service Unavailable"},
    };
    return respond_json(
        {{"type", "about:blank"}, {"title", titles.at(status)}, {"status", status}, {"detail", detail}},
        status, "application/problem+json");
}

int status_of(Fault fault) {
    switch (fault) {
        case Fault::kInvalid:
            return 400;
        case Fault::kUnauthenticated:
            return 401;
        case Fault::kUnavailable:
            return 503;
        case Fault::kUnfit:
            return 422;
        case Fault::kInternal:
            break;
    }
    return 500;
}

std::string shorten(std::string_view text) {
    constexpr std::size_t kMaxBytes = 200;
    return std::string(text.substr(0, kMaxBytes)) + (text.size() > kMaxBytes ? "..." : "");
}

// Unknown names are refused: a misspelt or misplaced "format" would otherwise give IDs of the wrong format.
Json read_arguments(const HttpRequest& request, bool takes_count) {
    if (!request.query.empty()) {
        throw Failure(Fault::kInvalid, "This route takes a JSON body, and no query parameters.");
    }
    if (request.body.find('\0') != std::string_view::npos) {  // The parser would take it for the end.
        throw Failure(Fault::kInvalid, "The body is not valid JSON: it contains a NUL byte.");
    }
    if (request.body.empty()) {
        return {};
    }
    Json arguments;
    try {
        arguments = Json::parse(request.body);
    } catch (const Json::exception& error) {
        const std::string_view reason = error.what();  // "[json.exception.NAME] REASON"
        throw Failure(Fault::kInvalid,
                      "The body is not valid JSON: " + shorten(reason.substr(reason.find(' ') + 1)));
    }
    if (!arguments.is_object()) {
        throw Failure(Fault::kInvalid, "The body must be a JSON object.");
    }
    for (const auto& [name, value] : arguments.get_ref<const Json::object_t&>()) {
        if (name != "format" && name != "shard" && name != "prefix" && !(takes_count && name == "count")) {
            throw Failure(Fault::kInvalid, "Unknown member \"" + shorten(name) + "\"; this route takes " +
                                               (takes_count ? "count, " : "") + "format, shard and prefix.");
        }
    }
    return arguments;
}

std::string text_in(const Json& arguments, const char* name, const char* otherwise) {
    const auto text = arguments.find(name);
    if (text == arguments.end() || text->is_null()) {
        return otherwise;
    }
    if (!text->is_string()) {
        throw Failure(Fault::kInvalid, std::string(name) + " must be a string.");
    }
    return text->get<std::string>();
}

std::optional<std::int64_t> number_in(const Json& arguments, const char* name, const char* complaint) {
    const auto number = arguments.find(name);
    if (number == arguments.end() || number->is_null()) {
        return std::nullopt;
    }
    const double value = number->is_number() ? number->get<double>() : -1;
    if (value < 0 || value > 1e15 || value != std::floor(value)) {
        throw Failure(Fault::kInvalid, complaint);
    }
    return static_cast<std::int64_t>(value);
}

Order order_in(const Json& arguments) {
    return {text_in(arguments, "format", kDefaultFormat),
            number_in(arguments, "shard", "shard must be a whole number, counted from 0."),
            text_in(arguments, "prefix", "")};
}

// In a query, "+" stands for a space.
std::string percent_decoded(std::string_view text, char plus) {
    std::string decoded;
    for (std::size_t i = 0; i < text.size(); ++i) {
        unsigned char byte = 0;
        if (text[i] == '%' && i + 2 < text.size() &&
            std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2) {
            decoded += static_cast<char>(byte);
            i += 2;
        } else {
            decoded += text[i] == '+' ? plus : text[i];
        }
    }
    return decoded;
}

// A busy thread writes the same millisecond many times.
const std::string& recent_iso_time(UnixMs time) {
    thread_local std::pair<UnixMs, std::string> last{0, to_iso_time(0)};
    if (time != last.first) {
        last = {time, to_iso_time(time)};
    }
    return last.second;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

}  // namespace

struct RestApi::Route {
    std::string_view method;
    std::string_view path;
    std::string_view operation;
    Answer (RestApi::*handler)(const HttpRequest&);
    bool needs_token = true;
};

const RestApi::Route* RestApi::find_route(std::string_view path) {
    static constexpr Route kInfo{"GET", "/api/v1/ids/{id}/info", "ParseId", &RestApi::parse_id};
    static constexpr std::array<Route, 6> kFixed{{
        {"POST", "/api/v1/ids", "GenerateId", &RestApi::generate_id},
        {"POST", "/api/v1/ids/batch", "GenerateBatch", &RestApi::generate_batch},
        {"GET", "/api/v1/health", "Health", &RestApi::health},
        {"GET", "/livez", "Live", &RestApi::live, false},
        {"GET", "/metrics", "Metrics", &RestApi::metrics},
        {"GET", "/openapi.yaml", "OpenApi", &RestApi::openapi},
    }};
    for (const Route& route : kFixed) {
        if (route.path == path) {
            return &route;
        }
    }
    return path.starts_with(kInfoPrefix) && path.substr(kInfoPrefix.size()).ends_with(kInfoSuffix) ? &kInfo
                                                                                                   : nullptr;
}

Answer RestApi::answer(const HttpRequest& request) {
    const auto started = Clock::now();
    const Route* route = find_route(request.path);
    Answer response = dispatch(route, request);
    if (response) {
        metrics_.count_request(Metrics::kHttp, route != nullptr ? route->operation : "none",
                               std::to_string(response->status), started);
    }
    return response;
}

HttpResponse RestApi::refuse(int status, const std::string& detail) {
    metrics_.count_request(Metrics::kHttp, "none", std::to_string(status), Clock::now());
    return problem(status, detail);
}

Answer RestApi::dispatch(const Route* route, const HttpRequest& request) {
    try {
        if (route == nullptr || route->needs_token) {
            credentials_.check(request.authorization);
        }
        if (route == nullptr) {
            return problem(404, "There is no route " + shorten(request.path) + "; /openapi.yaml lists them.");
        }
        if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
            HttpResponse response =
                problem(405, std::string(route->path) + " takes " + std::string(route->method) + ".");
            response.header = route->method == "GET" ? "Allow: GET, HEAD" : "Allow: POST";
            return response;
        }
        return (this->*route->handler)(request);
    } catch (const std::exception&) {
        const Failure failure = current_failure();
        return problem(status_of(failure.fault()), failure.what());
    }
}

// This and the next write their JSON directly, since building a document takes longer than making the IDs.
// No ID, generator or time has a character that needs escaping.
Answer RestApi::generate_id(const HttpRequest& request) {
    const Order order = order_in(read_arguments(request, false));
    if (!request.may_wait && ids_.may_wait(order, 1)) {
        return std::nullopt;
    }
    const Batch made = ids_.generate(order, 1);
    metrics_.count_ids(Metrics::kHttp, 1);
    std::string body;
    body.reserve(160);
    body.append(R"({"format":)")
        .append(order.name == order.format.name ? '"' + order.name + '"' : Json(order.name).dump())
        .append(R"(,"generator":")")
        .append(made.generator)
        .append(R"(","id":")")
        .append(made.ids)
        .append(R"(","timestamp":")")
        .append(recent_iso_time(time_in(order.format, made.ids).value_or(made.now)))
        .append("\"}\n");
    return HttpResponse{200, kJsonType, std::move(body)};
}

Answer RestApi::generate_batch(const HttpRequest& request) {
    const Json arguments = read_arguments(request, true);
    const std::int64_t count = number_in(arguments, "count", kBadCount).value_or(0);
    const Order order = order_in(arguments);
    if (!request.may_wait && ids_.may_wait(order, count)) {
        return std::nullopt;
    }
    const Batch batch = ids_.generate(order, count);
    metrics_.count_ids(Metrics::kHttp, count);
    std::string body =
        R"({"count":)" + std::to_string(count) + R"(,"generator":")" + batch.generator + R"(","ids":[")";
    body.reserve(body.size() + batch.ids.size() + 2 * static_cast<std::size_t>(count) + 4);
    for (std::string_view rest = batch.ids; !rest.empty();) {
        body += take_id(rest);
        body += rest.empty() ? "\"]}\n" : R"(",")";
    }
    return HttpResponse{200, kJsonType, std::move(body)};
}

Answer RestApi::parse_id(const HttpRequest& request) {
    constexpr std::string_view kParameter = "format=";
    std::optional<std::string> format;
    if (request.query.starts_with(kParameter) && request.query.find('&') == std::string_view::npos) {
        format = percent_decoded(request.query.substr(kParameter.size()), ' ');
    } else if (!request.query.empty()) {
        throw Failure(Fault::kInvalid, "Unexpected query \"" + shorten(request.query) +
                                           "\"; this route takes only format, once.");
    }
    const std::string id =
        percent_decoded(request.path.substr(kInfoPrefix.size(),
                                            request.path.size() - kInfoPrefix.size() - kInfoSuffix.size()),
                        '+');
    const IdInfo reading = read_id(id, format);
    Json components{{"timestamp", or_null(reading.time)},
                    {"timestamp_human", reading.time ? Json(to_iso_time(*reading.time)) : Json()}};
    for (const IdInfo::Field& field : reading.fields) {
        components[field.name] =
            field.value && !field.quoted ? Json::parse(*field.value) : or_null(field.value);
    }
    return respond_json({{"id", id}, {"format", reading.format}, {"components", components}});
}

Answer RestApi::health(const HttpRequest& request) {
    if (!request.may_wait && !ids_.source().is_local()) {
        return std::nullopt;
    }
    const Health health = ids_.source().health();
    return respond_json({{"status", health.status},
                         {"generator_id", or_null(health.generator_id)},
                         {"clock_offset_ms", or_null(health.clock_offset_ms)},
                         {"uptime_seconds", or_null(health.uptime_seconds)},
                         {"problems", health.problems}},
                        health.serving() ? 200 : 503);
}

Answer RestApi::live(const HttpRequest& /*request*/) {
    return HttpResponse{200, "text/plain", "ok\n"};
}

Answer RestApi::metrics(const HttpRequest& /*request*/) {
    return HttpResponse{200, "text/plain; version=0.0.4; charset=utf-8",
                        metrics_.render(ids_.source().gauges())};
}

Answer RestApi::openapi(const HttpRequest& /*request*/) {
    return HttpResponse{200, "application/yaml", kOpenApiText};
}

}  // namespace idgen::gateway
