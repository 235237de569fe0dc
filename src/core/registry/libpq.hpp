// The functions of libpq that the core calls. The library is loaded when the first of them is needed, so a
// program that opens no connection runs without it.
#pragma once

#include <libpq-fe.h>

namespace idgen::libpq {

struct Functions {
    // Looks where the system does, and then in `directory`, if any. Throws std::runtime_error.
    static const Functions& load(const char* directory = nullptr);

    void* find(const char* name) const;

    void* library;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define IDGEN_LOAD(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
    IDGEN_LOAD(PQclear);
    IDGEN_LOAD(PQconnectPoll);
    IDGEN_LOAD(PQconnectStartParams);
    IDGEN_LOAD(PQconninfo);
    IDGEN_LOAD(PQconninfoFree);
    IDGEN_LOAD(PQconninfoParse);
    IDGEN_LOAD(PQconsumeInput);
    IDGEN_LOAD(PQerrorMessage);
    IDGEN_LOAD(PQfinish);
    IDGEN_LOAD(PQflush);
    IDGEN_LOAD(PQgetResult);
    IDGEN_LOAD(PQgetisnull);
    IDGEN_LOAD(PQgetvalue);
    IDGEN_LOAD(PQhost);
    IDGEN_LOAD(PQhostaddr);
    IDGEN_LOAD(PQisBusy);
    IDGEN_LOAD(PQnfields);
    IDGEN_LOAD(PQntuples);
    IDGEN_LOAD(PQport);
    IDGEN_LOAD(PQresultErrorField);
    IDGEN_LOAD(PQresultStatus);
    IDGEN_LOAD(PQsendQueryParams);
    IDGEN_LOAD(PQsetNoticeReceiver);
    IDGEN_LOAD(PQsetnonblocking);
    IDGEN_LOAD(PQsocket);
    IDGEN_LOAD(PQstatus);
#undef IDGEN_LOAD
};

inline const Functions& pq() {
    return Functions::load();
}

}  // namespace idgen::libpq
