// The part of libpq that leases use. It is loaded when the first lease is asked for, so whoever leases
// nothing needs neither the library nor its headers. These declarations are libpq's ABI, which is stable.
#pragma once

namespace idgen {

struct Libpq {
    struct Connection;
    struct Result;
    struct Option {
        char *keyword, *envvar, *compiled, *val, *label, *dispchar;
        int dispsize;
    };
    using NoticeReceiver = void (*)(void*, const Result*);

    static constexpr int kConnectionBad = 1;
    static constexpr int kPollingFailed = 0, kPollingReading = 1, kPollingWriting = 2, kPollingOk = 3;
    static constexpr int kTuplesOk = 2;
    static constexpr int kSqlstate = 'C', kMessage = 'M', kSourceFunction = 'R';

    // Looks where the system does, and then in `directory`, if any. Throws std::runtime_error.
    static const Libpq& load(const char* directory = nullptr);

    // A function of the loaded library, of whichever type it initializes.
    struct Symbol {
        void* address;
        template <class Function>
        operator Function*() const {
            return reinterpret_cast<Function*>(address);
        }
    };
    Symbol find(const char* name) const;

    void* library;
    Option* (*conninfo_parse)(const char*, char**) = find("PQconninfoParse");
    Option* (*conninfo)(Connection*) = find("PQconninfo");
    void (*conninfo_free)(Option*) = find("PQconninfoFree");
    Connection* (*connect_start)(const char* const*, const char* const*, int) = find("PQconnectStartParams");
    int (*connect_poll)(Connection*) = find("PQconnectPoll");
    void (*finish)(Connection*) = find("PQfinish");
    int (*status)(const Connection*) = find("PQstatus");
    int (*socket)(const Connection*) = find("PQsocket");
    char* (*host)(const Connection*) = find("PQhost");
    char* (*hostaddr)(const Connection*) = find("PQhostaddr");
    char* (*port)(const Connection*) = find("PQport");
    char* (*error_message)(const Connection*) = find("PQerrorMessage");
    int (*set_nonblocking)(Connection*, int) = find("PQsetnonblocking");
    NoticeReceiver (*set_notice_receiver)(Connection*, NoticeReceiver, void*) = find("PQsetNoticeReceiver");
    int (*send_query)(Connection*, const char*, int, const unsigned*, const char* const*, const int*,
                      const int*, int) = find("PQsendQueryParams");
    int (*flush)(Connection*) = find("PQflush");
    int (*is_busy)(Connection*) = find("PQisBusy");
    int (*consume_input)(Connection*) = find("PQconsumeInput");
    Result* (*get_result)(Connection*) = find("PQgetResult");
    int (*result_status)(const Result*) = find("PQresultStatus");
    char* (*result_message)(const Result*) = find("PQresultErrorMessage");
    char* (*result_field)(const Result*, int) = find("PQresultErrorField");
    int (*rows)(const Result*) = find("PQntuples");
    int (*columns)(const Result*) = find("PQnfields");
    char* (*value)(const Result*, int, int) = find("PQgetvalue");
    void (*clear)(Result*) = find("PQclear");
};

}  // namespace idgen
