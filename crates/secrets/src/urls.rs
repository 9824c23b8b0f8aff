//! Passwords in URLs and connection strings. No URL parser helps here: the URLs stand in the middle of other text, and
//! many of those that database drivers take are not valid.

use crate::values;

/// A user's name is seldom this long, and a token that stands in its place always is.
const MIN_TOKEN_BYTES: usize = 20;
const MAX_URL_BYTES: usize = 4_000;

/// The passwords of the URLs in `text`, as they are written.
pub(crate) fn passwords(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("://").flat_map(|(start, sign)| {
        let rest = &text[start + sign.len()..];
        let rest = &rest[..rest.floor_char_boundary(MAX_URL_BYTES)];
        let url = rest
            .split(|letter: char| letter.is_whitespace() || "\"'`<>\\".contains(letter))
            .next()
            .unwrap_or(rest);
        let parameters = parameters(url).filter(|(name, _)| name.eq_ignore_ascii_case("password"));
        before_host(url).into_iter().chain(parameters.map(|(_, value)| value))
    })
}

/// A variable is no prose, so more can be trusted to be a password there.
pub(crate) fn passwords_in_variable(name: &str, value: &str) -> Vec<String> {
    // A proxy is often given without its scheme.
    let bare = name.to_ascii_lowercase().ends_with("proxy") && !value.contains("://");
    let parameters =
        parameters(value).filter(|(name, _)| values::is_secret_name(name)).map(|(_, value)| value);
    let all = passwords(value).chain(before_host(value).filter(|_| bare)).chain(parameters);
    all.filter(|password| !values::is_reference(password)).map(str::to_owned).collect()
}

/// `url` begins after the scheme. People leave `@` and `/` unescaped in a password.
fn before_host(url: &str) -> Option<&str> {
    let authority = url.split(['/', '?', '#']).next()?;
    let user_info = &url[..authority.rfind('@').or_else(|| url.find('@'))?];
    let Some((user, password)) = user_info.split_once(':') else {
        let is_token = user_info.len() >= MIN_TOKEN_BYTES
            && user_info.contains(|letter: char| letter.is_ascii_digit())
            && user_info.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        return is_token.then_some(user_info);
    };
    let after_digits = password.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_port = after_digits.len() < password.len() && after_digits.starts_with(['/', '?', '#', ',']);
    let is_user = !user.contains(['/', '?', '#', '[', ',']);
    // An image's tag stands before its digest, as in `alpine:3.20.1@sha256:…`.
    let is_tag = url[user_info.len()..].starts_with("@sha256:");
    (is_user && !is_port && !is_tag && !password.starts_with("//")).then_some(password)
}

/// Each `name=value` of a query, or of a string such as `Server=db;Password=x`.
fn parameters(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let has_several = text.contains(['?', ';', ' ']);
    text.split(['?', '&', ';', ' ']).filter(move |_| has_several).filter_map(|part| part.split_once('='))
}
