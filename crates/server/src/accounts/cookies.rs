//! The server's cookies. No script can read them, and no other site can have them sent with a change.

use axum::http::{HeaderMap, HeaderName, header};
use url::form_urlencoded;

#[derive(Clone, Copy)]
pub(super) struct Cookie {
    pub name: &'static str,
    pub is_secure: bool,
}

impl Cookie {
    pub const LOGIN: Self = Self::new("lair_login");
    /// The secrets of a sign-in that has begun.
    pub const PENDING: Self = Self::new("lair_pending");
    /// Why a sign-in failed. This travels in a cookie, because with a query any link could put its own words on the
    /// sign-in page.
    pub const PROBLEM: Self = Self::new("lair_problem");

    const fn new(name: &'static str) -> Self {
        Self { name, is_secure: false }
    }

    pub fn read(self, headers: &HeaderMap) -> Option<String> {
        let start = format!("{}=", self.full_name());
        // Other programs on this host may have set cookies that are not text.
        let lines = headers.get_all(header::COOKIE).into_iter();
        let mut pairs =
            lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';')).map(<[u8]>::trim_ascii);
        let pair = pairs.find(|pair| pair.starts_with(start.as_bytes()))?;
        form_urlencoded::parse(pair).next().map(|(_, value)| value.into_owned())
    }

    pub fn set(self, value: &str, seconds: i64) -> (HeaderName, String) {
        let value: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
        // With `SameSite=Strict`, the browser would not send the cookies when it returns from the provider.
        let rules = format!("Path=/; HttpOnly; SameSite=Lax{}", if self.is_secure { "; Secure" } else { "" });
        (header::SET_COOKIE, format!("{}={value}; Max-Age={seconds}; {rules}", self.full_name()))
    }

    pub fn clear(self) -> (HeaderName, String) {
        self.set("", 0)
    }

    /// The prefix keeps a neighbouring subdomain from setting this cookie.
    fn full_name(self) -> String {
        format!("{}{}", if self.is_secure { "__Host-" } else { "" }, self.name)
    }
}
