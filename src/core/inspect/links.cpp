// IDs in links and mentions. The host says which service made an ID, and so its format.
#include <array>
#include <vector>

#include "finding.hpp"

namespace idgen::finding {
namespace {

// The segments of a link's path.
using Path = std::vector<Text>;

Text stem(Text segment) {
    return segment.substr(0, segment.find('.'));
}

// The segment after the first of these words.
Text after(const Path& path, std::initializer_list<Text> words) {
    const auto word = std::find_first_of(path.begin(), path.end(), words.begin(), words.end());
    return path.end() - word > 1 ? word[1] : Text{};
}

Text last_integer(const Path& path) {
    const auto found = std::find_if(path.rbegin(), path.rend(), is_integer);
    return found != path.rend() ? *found : Text{};
}

// A photo's number can follow the ID of a post.
Text on_x(const Path& path) {
    const Text post = after(path, {"status", "statuses"});
    return is_integer(post) ? post : last_integer(path);
}

// Links go from the server to the channel to the message. An emoji or a sticker is a file that is named
// after its ID, but an attachment has whatever name it was given.
Text on_discord(const Path& path) {
    const Text id = last_integer(path);
    return id.empty() && !path.empty() && is_integer(stem(path.back())) ? stem(path.back()) : id;
}

// LinkedIn and TikTok put words on both sides of an ID, and have shorter numbers that hold no time.
Text last_19_digits(const Path& path) {
    Text id;
    for (Text segment : path) {
        while (!segment.empty()) {
            const Text digits = segment.substr(0, segment.find_first_not_of("0123456789"));
            id = digits.size() == 19 ? digits : id;
            // The digits of a percent-encoded character belong to no number.
            const std::size_t skipped =
                digits.size() + (segment.substr(digits.size()).starts_with('%') ? 3 : 1);
            segment.remove_prefix(std::min(skipped, segment.size()));
        }
    }
    return id;
}

// The record's key, in the application's links and in at:// URIs.
Text on_bluesky(const Path& path) {
    return path.size() >= 2 && path[path.size() - 2] != "profile" && path.back().size() == 13 ? path.back()
                                                                                              : Text{};
}

// A private post's shortcode is followed by 28 more characters. A link under /share has a token in its place.
Text on_instagram(const Path& path) {
    constexpr std::size_t kPrivatePart = 28;
    if (path.empty() || path.front() == "share") {
        return {};
    }
    const Text code = after(path, {"p", "reel", "reels", "tv", "post"});
    if (code.empty() || code == "audio") {
        return path.front() == "stories" && path.size() > 2 ? last_integer(path) : Text{};
    }
    return code.substr(0, code.size() > kPrivatePart ? code.size() - kPrivatePart : code.size());
}

struct Service {
    Text domain;
    Text format;
    Text (*id_in)(const Path&);
    bool has_ids_in_queries = false;
};

constexpr std::array kServices{
    Service{"x.com", "snowflake", on_x, true},
    Service{"twitter.com", "snowflake", on_x, true},
    Service{"discord.com", "discord", on_discord, true},
    Service{"discord.gg", "discord", on_discord, true},
    Service{"discordapp.com", "discord", on_discord, true},
    Service{"discordapp.net", "discord", on_discord, true},
    Service{"linkedin.com", "linkedin", last_19_digits},
    Service{"tiktok.com", "tiktok", last_19_digits},
    Service{"bsky.app", "bluesky", on_bluesky},
    Service{"instagram.com", "instagram", on_instagram},
    Service{"threads.com", "instagram", on_instagram},
    Service{"threads.net", "instagram", on_instagram},
};

const Service* service_on(Text host) {
    host = host.substr(0, host.find(':'));
    const auto* found = std::find_if(kServices.begin(), kServices.end(), [&](const Service& service) {
        Text subdomain = host;
        return take_suffix(subdomain, service.domain) && (subdomain.empty() || subdomain.ends_with('.'));
    });
    return found != kServices.end() ? found : nullptr;
}

Path segments(Text path) {
    Path found;
    while (!path.empty()) {
        if (const Text segment = take_piece(path, "/"); !segment.empty()) {
            found.push_back(segment);
        }
    }
    return found;
}

// Mastodon runs on any host.
Text post_on_mastodon(const Path& path) {
    const auto before = std::adjacent_find(path.begin(), path.end(), [](Text first, Text second) {
        return (first == "statuses" || first.starts_with('@')) && is_integer(second);
    });
    return before != path.end() ? before[1] : Text{};
}

Pasted on_any_host(const Path& path, Text query) {
    if (const Text post = post_on_mastodon(path); !post.empty()) {
        return {.text = post, .source_format = "mastodon", .source_is_guess = true};
    }
    const auto id =
        std::find_if(path.rbegin(), path.rend(), [](Text segment) { return has_shape_of_id(stem(segment)); });
    return id != path.rend() ? Pasted{.text = stem(*id)} : in_fields(query).value_or(Pasted{});
}

}  // namespace

// Discord writes users, roles, channels, emoji and commands as <@1>, <@!1>, <@&1>, <#1>, <:name:1>,
// <a:name:1> and </name:1>.
std::optional<Pasted> in_mention(Text text) {
    constexpr std::array<Text, 5> kStarts{"<@", "<#", "<:", "<a:", "</"};
    std::optional<Pasted> found;
    for (std::size_t at = text.find('<'); at != Text::npos; at = text.find('<', at + 1)) {
        const Text inside = text.substr(at, text.find_first_of("<>", at + 1) - at);
        const Text id = inside.substr(inside.find_last_of("@!&#:") + 1);
        if (is_integer(id) && std::any_of(kStarts.begin(), kStarts.end(),
                                          [&](Text start) { return inside.starts_with(start); })) {
            if (found && found->text != id) {
                return Pasted{.text = text, .several = true};
            }
            found = {.text = id, .source_format = "discord"};
        }
    }
    return found;
}

std::optional<Pasted> in_link(Text link) {
    const Text whole = link;
    if (take_prefix(link, "urn:li:")) {
        return Pasted{.text = last_19_digits({link}), .source_format = "linkedin"};
    }
    if (take_prefix(link, "at://")) {
        return Pasted{.text = on_bluesky(segments(link)), .source_format = "bluesky"};
    }
    const bool has_scheme = take_prefix(link, "https://") || take_prefix(link, "http://");
    if (has_scheme) {
        // Words can follow a link. A second link counts only outside the query, which often holds one.
        const std::size_t end = std::min(link.find_first_of(" \t\r\n\"<>"), link.size());
        if (link.find("://", end) != Text::npos) {
            return Pasted{.text = whole, .several = true};
        }
        link = link.substr(0, end);
        link = link.substr(0, link.find_last_not_of(").,;'") + 1);
    }
    const Text address = link.substr(0, link.find_first_of("?#"));
    const Text query = link.substr(address.size());
    const Text host = address.substr(0, address.find('/'));
    if (!has_scheme && (host.size() == address.size() || host.find('.') == Text::npos ||
                        host.find_first_of("\"' :=") != Text::npos)) {
        return std::nullopt;
    }
    // An archive's link ends with the original.
    if (const std::size_t inner = address.rfind("/http"); address.find("://", inner) != Text::npos) {
        return in_link(link.substr(inner + 1));
    }
    if (address.find("://") != Text::npos) {
        return has_scheme ? std::optional{Pasted{.text = whole, .several = true}} : std::nullopt;
    }
    const Path path = segments(address.substr(host.size()));
    const Service* service = service_on(host);
    if (service == nullptr) {
        return on_any_host(path, query);
    }
    Pasted found{.text = service->id_in(path)};
    if (found.text.empty() && service->has_ids_in_queries) {
        // A link that adds an application to a server can name both.
        Text application = query.substr(std::min(query.find("client_id="), query.size()));
        found = in_fields(application.empty() ? query : take_piece(application, "&")).value_or(found);
    }
    found.source_format = service->format;
    return found;
}

}  // namespace idgen::finding
