//! The two OAuth requests that GitHub and OpenID Connect share.

use std::{future::Future, pin::Pin};

use oauth2::{
    AsyncHttpClient, AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, ExtraTokenFields, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, Scope, StandardRevocableToken, StandardTokenResponse, TokenResponse,
    TokenUrl,
    basic::{
        BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse, BasicTokenType,
    },
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::Url;

use super::failed;
use crate::{
    Error,
    http::{self, Http, quoted},
};

type OAuth<Endpoint> = oauth2::Client<
    BasicErrorResponse,
    StandardTokenResponse<IdToken, BasicTokenType>,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    Endpoint,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    Endpoint,
>;

#[derive(Debug, Deserialize, Serialize)]
struct IdToken {
    id_token: Option<String>,
}

impl ExtraTokenFields for IdToken {}

pub(super) struct Tokens {
    pub access_token: String,
    pub id_token: Option<String>,
}

pub(super) struct Client {
    pub id: String,
    pub secret: Option<SecretString>,
    pub auth_type: AuthType,
    pub authorize_url: Url,
    pub token_url: Url,
    pub scopes: &'static [&'static str],
    pub http: Http,
}

impl Client {
    pub fn authorize_url(
        &self,
        callback: Url,
        state: &str,
        nonce: &str,
        challenge: PkceCodeChallenge,
    ) -> Url {
        self.oauth(callback)
            .authorize_url(|| CsrfToken::new(state.to_owned()))
            .add_scopes(self.scopes.iter().map(|scope| Scope::new((*scope).to_owned())))
            .add_extra_param("nonce", nonce)
            .set_pkce_challenge(challenge)
            .url()
            .0
    }

    pub async fn exchange(
        &self,
        callback: Url,
        code: String,
        verifier: PkceCodeVerifier,
    ) -> Result<Tokens, Error> {
        let oauth = self.oauth(callback);
        let request = oauth.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(verifier);
        let refusal = match request.request_async(&self.http).await {
            Ok(reply) => {
                let (access_token, id_token) =
                    (reply.access_token().secret(), &reply.extra_fields().id_token);
                return Ok(Tokens { access_token: access_token.clone(), id_token: id_token.clone() });
            }
            Err(RequestTokenError::Request(error)) => return Err(error),
            Err(RequestTokenError::ServerResponse(refusal)) => Some(refusal),
            // GitHub refuses with the status 200.
            Err(RequestTokenError::Parse(_, body)) => serde_json::from_slice(&body).ok(),
            Err(RequestTokenError::Other(_)) => None,
        };
        Err(match refusal {
            Some(refusal) => failed(&format!("the provider said {:?}", quoted(&refusal.to_string()))),
            None => {
                Error::Upstream("the sign-in provider answered with no token. Try again in a moment".into())
            }
        })
    }

    fn oauth(&self, callback: Url) -> OAuth<EndpointSet> {
        let oauth = OAuth::<EndpointNotSet>::new(ClientId::new(self.id.clone()))
            .set_auth_uri(AuthUrl::from_url(self.authorize_url.clone()))
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()))
            .set_redirect_uri(RedirectUrl::from_url(callback))
            .set_auth_type(self.auth_type.clone());
        match &self.secret {
            Some(secret) => oauth.set_client_secret(ClientSecret::new(secret.expose_secret().to_owned())),
            None => oauth,
        }
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Error>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let request =
                self.request(head.method, http::parse_url("token_endpoint", &head.uri.to_string())?)?;
            let (status, body) =
                http::send("the sign-in provider", request.headers(head.headers).body(body)).await?;
            let mut response = HttpResponse::new(body);
            *response.status_mut() = status;
            Ok(response)
        })
    }
}
