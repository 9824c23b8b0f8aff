//! lair's web UI, embedded from its built bundle: `npm run build` makes `dist/` from `app/`.

/// A file of the UI.
#[derive(Clone, Copy, Debug)]
pub struct Asset {
    pub content_type: &'static str,
    pub bytes: &'static [u8],
}

/// The file at a URL's path. `/` is the only page: it routes by the URL's fragment.
pub fn asset(path: &str) -> Option<Asset> {
    let (content_type, bytes): (_, &[u8]) = match path {
        "/" | "/index.html" => ("text/html; charset=utf-8", include_bytes!("../dist/index.html")),
        "/app.js" => ("text/javascript; charset=utf-8", include_bytes!("../dist/app.js")),
        "/app.css" => ("text/css; charset=utf-8", include_bytes!("../dist/app.css")),
        "/icon.svg" => ("image/svg+xml", include_bytes!("../dist/icon.svg")),
        "/Temml.woff2" => ("font/woff2", include_bytes!("../dist/Temml.woff2")),
        "/licences.txt" => ("text/plain; charset=utf-8", include_bytes!("../dist/licences.txt")),
        _ => return None,
    };
    Some(Asset { content_type, bytes })
}
