//! Checking a JWT: its algorithm, signature, issuer, audience and time.

mod jwks;

use jsonwebtoken::{Algorithm, DecodingKey, Header, Validation, errors::ErrorKind};
use lair_config::sections::JwtSettings;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use self::jwks::Jwks;
use crate::{
    Clock, Error,
    error::required,
    http::{Http, parse_url},
};

/// Allows for clocks that disagree. Clerk's tokens last a minute, so the usual minute would double their life.
const LEEWAY_SECONDS: u64 = 5;
/// RFC 7518 asks for a key as long as the hash. A shorter one can be guessed from any token.
const MIN_SECRET_BYTES: usize = 32;

#[derive(Debug, Deserialize)]
pub(crate) struct Claims(Map<String, Value>);

impl Claims {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn name(&self) -> Option<&str> {
        let supabase = || self.0.get("user_metadata")?["full_name"].as_str();
        self.text("name").or_else(supabase).or_else(|| self.text("preferred_username"))
    }

    /// Cognito and Apple send this claim as text instead of a boolean.
    pub fn is_email_verified(&self) -> bool {
        self.0.get("email_verified").is_some_and(|verified| verified == true || verified == "true")
    }
}

pub(crate) struct Verifier {
    issuer: String,
    audience: Option<String>,
    /// What `azp` must be one of, unless it is empty.
    parties: Vec<String>,
    secret: Option<DecodingKey>,
    jwks: Option<Jwks>,
}

impl Verifier {
    /// The one that `[server.jwt]` describes, unless that is empty.
    pub fn for_bearer(settings: &JwtSettings, http: &Http, clock: &Clock) -> Result<Option<Self>, Error> {
        let JwtSettings { issuer, audience, authorized_parties, jwks_url, secret } = settings;
        let has_keys = jwks_url.is_some() || secret.is_some();
        let has_audience = audience.is_some() || !authorized_parties.is_empty();
        if issuer.is_none() && !has_keys && !has_audience {
            return Ok(None);
        }
        let issuer = required(issuer, "server.jwt.issuer")?;
        if !has_keys {
            return Err(Error::Settings("[server.jwt] needs `jwks_url`, or `secret` for HS256".into()));
        }
        if !has_audience {
            let problem = "[server.jwt] needs `audience`, or `authorized_parties` if the tokens have none. \
                           Otherwise a token that was made for another service would work here";
            return Err(Error::Settings(problem.into()));
        }
        let jwks_url = jwks_url.as_deref().map(|url| parse_url("server.jwt.jwks_url", url)).transpose()?;
        Ok(Some(Self {
            issuer,
            audience: audience.clone(),
            parties: authorized_parties.clone(),
            secret: secret.as_ref().map(|secret| shared_key(secret.expose_secret())).transpose()?,
            jwks: jwks_url.map(|url| Jwks::new(url, http.clone(), clock.clone())),
        }))
    }

    pub fn for_id_tokens(issuer: &str, client_id: &str, jwks_url: Url, http: &Http, clock: &Clock) -> Self {
        Self {
            issuer: issuer.to_owned(),
            audience: Some(client_id.to_owned()),
            parties: Vec::new(),
            secret: None,
            jwks: Some(Jwks::new(jwks_url, http.clone(), clock.clone())),
        }
    }

    pub async fn verify(&self, token: &str) -> Result<Claims, Error> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| refused("is not a signed JWT"))?;
        let check = |key: &DecodingKey| self.check(token, &header, key);
        // The algorithm only picks between keys that the settings gave: a public key is never taken for a secret.
        let checked = match (header.alg, &self.secret, &self.jwks) {
            (Algorithm::HS256, Some(secret), _) => check(secret),
            (Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512, ..) | (_, _, None) => Some(Err(
                refused(&format!("is signed with {:?}, which this server does not accept", header.alg)),
            )),
            (_, _, Some(jwks)) => jwks.find_map(&header, check).await?,
        };
        let claims = checked.unwrap_or_else(|| Err(refused("is not signed by the issuer")))?;
        let is_authorized =
            |party: &str| self.parties.iter().any(|known| known.trim_end_matches('/') == party);
        if !self.parties.is_empty() && !claims.text("azp").is_some_and(is_authorized) {
            return Err(refused("was made for another site (`azp`)"));
        }
        Ok(claims)
    }

    /// `None` if this key did not sign the token.
    fn check(&self, token: &str, header: &Header, key: &DecodingKey) -> Option<Result<Claims, Error>> {
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_required_spec_claims(&["exp", "iss", "sub"]);
        (validation.leeway, validation.validate_nbf) = (LEEWAY_SECONDS, true);
        validation.validate_aud = self.audience.is_some();
        if let Some(audience) = &self.audience {
            validation.set_audience(&[audience]);
            validation.required_spec_claims.insert("aud".into());
        }
        let problem = match jsonwebtoken::decode(token, key, &validation).map_err(|error| error.into_kind()) {
            Ok(decoded) => return Some(Ok(decoded.claims)),
            Err(ErrorKind::ExpiredSignature) => "has expired".into(),
            Err(ErrorKind::ImmatureSignature) => "is not valid yet".into(),
            Err(ErrorKind::InvalidIssuer) => "is from another issuer (`iss`)".into(),
            Err(ErrorKind::InvalidAudience) => "was made for another service (`aud`)".into(),
            Err(ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim)) => {
                format!("has no usable `{claim}`")
            }
            Err(_) => return None,
        };
        Some(Err(refused(&problem)))
    }
}

fn shared_key(secret: &str) -> Result<DecodingKey, Error> {
    let key = DecodingKey::from_secret(secret.as_bytes()).ok().filter(|_| secret.len() >= MIN_SECRET_BYTES);
    key.ok_or_else(|| {
        let advice = "`openssl rand -hex 32` makes one";
        Error::Settings(format!(
            "`server.jwt.secret` must have at least {MIN_SECRET_BYTES} characters. {advice}"
        ))
    })
}

fn refused(problem: &str) -> Error {
    Error::Unauthorized(format!("the token {problem}. Sign in again"))
}
