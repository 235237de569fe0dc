#include "json.hpp"

#include <deque>
#include <sstream>
#include <utility>

#include <nlohmann/json.hpp>

namespace idgen::library {
namespace {

using Json = nlohmann::json;
using Kind = JsonToken::Kind;

// Takes the parser's events, since a parsed document has lost the digits of large numbers.
class Collector final : public Json::json_sax_t {
public:
    explicit Collector(const std::function<void(JsonTokens)>& each) : each_(each) {}

    bool null() override { return add(Kind::null); }
    bool boolean(bool /*value*/) override { return add(Kind::null); }
    bool binary(binary_t& /*value*/) override { return add(Kind::null); }
    bool number_integer(number_integer_t value) override { return add(Kind::scalar, std::to_string(value)); }
    bool number_unsigned(number_unsigned_t value) override {
        return add(Kind::scalar, std::to_string(value));
    }
    bool number_float(number_float_t /*value*/, const string_t& text) override {
        return add(Kind::scalar, text);
    }
    bool string(string_t& text) override { return add(Kind::scalar, text); }
    bool key(string_t& text) override { return add(Kind::key, text); }
    bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
    bool end_object() override { return close(); }
    bool start_array(std::size_t /*size*/) override {
        const bool outermost = !std::exchange(started_, true);
        return outermost || open(Kind::array);
    }
    bool end_array() override { return depth_ == 0 || close(); }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const Json::exception& /*error*/) override {
        return false;
    }

private:
    bool open(Kind kind) {
        ++depth_;
        return add(kind);
    }

    bool close() {
        --depth_;
        return add(Kind::end);
    }

    bool add(Kind kind, const std::string& text = {}) {
        started_ = true;
        tokens_.push_back({kind, text.empty() ? std::string_view{} : texts_.emplace_back(text)});
        if (depth_ == 0) {
            each_(tokens_);
            tokens_.clear();
            texts_.clear();
        }
        return true;
    }

    const std::function<void(JsonTokens)>& each_;
    std::vector<JsonToken> tokens_;
    std::deque<std::string> texts_;
    std::size_t depth_ = 0;  // within an element of the outermost array
    bool started_ = false;
};

}  // namespace

bool is_json(std::string_view text) {
    return Json::accept(text);
}

bool read_json(std::istream& input, const std::function<void(JsonTokens)>& each) {
    Collector collector{each};
    return Json::sax_parse(input, &collector, Json::input_format_t::json, false);
}

void find_id(std::string_view input, const std::function<void(const Pasted&)>& use) {
    const std::string_view object = json_in(input);
    if (object.empty() || !is_json(object)) {
        use(Pasted::from_text(input));
        return;
    }
    std::istringstream stream{std::string{object}};
    read_json(stream, [&](JsonTokens json) { use(Pasted::from_text(input, json)); });
}

}  // namespace idgen::library
