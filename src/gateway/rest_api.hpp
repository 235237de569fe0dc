// The REST routes, as openapi.yaml describes them.
#pragma once

#include "gateway/credentials.hpp"
#include "gateway/http_server.hpp"
#include "gateway/id_service.hpp"
#include "gateway/metrics.hpp"

namespace idgen::gateway {

class RestApi final : public HttpHandler {
public:
    RestApi(IdService& ids, const Credentials& credentials, Metrics& metrics)
        : ids_(ids), credentials_(credentials), metrics_(metrics) {}

    Answer answer(const HttpRequest& request) override;
    HttpResponse refuse(int status, const std::string& detail) override;

private:
    struct Route;
    static const Route* find_route(std::string_view path);
    Answer dispatch(const Route* route, const HttpRequest& request);

    Answer generate_id(const HttpRequest& request);
    Answer generate_batch(const HttpRequest& request);
    Answer parse_id(const HttpRequest& request);
    Answer health(const HttpRequest& request);
    Answer live(const HttpRequest& request);
    Answer metrics(const HttpRequest& request);
    Answer openapi(const HttpRequest& request);

    IdService& ids_;
    const Credentials& credentials_;
    Metrics& metrics_;
};

}  // namespace idgen::gateway
