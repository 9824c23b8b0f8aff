//! The routes under `/auth`. A browser visits them as pages, so each outcome leads back to the web UI.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use lair_accounts::{Callback, Method};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::cookies::Cookie;
use crate::{
    access::Address,
    app::{self, App},
    error::{ApiError, Result},
    extract::{Json, Path, Query},
    router::Routes,
};

/// How long a person has to finish signing in at the provider.
const PENDING_SECONDS: i64 = 15 * 60;
const PROBLEM_SECONDS: i64 = 60;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/auth/methods", get(options))
        .route("/auth/sign-out", post(sign_out))
        .route("/auth/{method}", get(begin))
        .route("/auth/{method}/callback", get(finish))
}

/// What `GET /auth/methods` answers.
#[derive(Serialize, ToSchema)]
pub(crate) struct SignInOptions {
    methods: Vec<Method>,
    /// Why this browser's last sign-in failed. It is told once.
    problem: Option<String>,
}

async fn options(State(app): app::State, headers: HeaderMap) -> impl IntoResponse {
    let methods = app.accounts.get().map(|accounts| accounts.sign_in.methods()).unwrap_or_default();
    let cookie = app.accounts.cookie(Cookie::PROBLEM);
    let problem = cookie.read(&headers);
    (AppendHeaders(problem.as_ref().map(|_| cookie.clear())), Json(SignInOptions { methods, problem }))
}

#[derive(Deserialize)]
struct BeginQuery {
    /// Has the provider ask who signs in, although it remembers someone.
    #[serde(default)]
    switch: bool,
}

async fn begin(
    State(app): app::State,
    from: Address,
    Path(method): Path<String>,
    Query(BeginQuery { switch }): Query<BeginQuery>,
    headers: HeaderMap,
) -> Response {
    let begun = async {
        app.gate.check_rate(&from.0.to_string())?;
        let mut redirect =
            app.accounts.get()?.sign_in.begin(&method, callback_url(&app, &headers, &method)?).await?;
        if switch {
            // Every OpenID Connect issuer knows `login`, and GitHub only `select_account`.
            let prompt = if method == "github" { "select_account" } else { "login" };
            redirect.url.query_pairs_mut().append_pair("prompt", prompt);
        }
        let pending = app.accounts.cookie(Cookie::PENDING).set(&redirect.pending, PENDING_SECONDS);
        Ok(([pending], Redirect::to(redirect.url.as_str())).into_response())
    };
    begun.await.unwrap_or_else(|error| explain(&app, error))
}

async fn finish(
    State(app): app::State,
    from: Address,
    Path(method): Path<String>,
    Query(callback): Query<Callback>,
    headers: HeaderMap,
) -> Response {
    let finished = async {
        app.gate.check_rate(&from.0.to_string())?;
        let sign_in = &app.accounts.get()?.sign_in;
        let [pending, login] = [Cookie::PENDING, Cookie::LOGIN].map(|cookie| app.accounts.cookie(cookie));
        let secrets = pending.read(&headers).unwrap_or_default();
        let new = sign_in.finish(&method, callback_url(&app, &headers, &method)?, callback, &secrets).await?;
        login.read(&headers).map(|old| sign_in.sign_out(&old)).transpose()?;
        app.gate.changes.send_replace(());
        let cookies = AppendHeaders([login.set(&new.cookie, new.seconds), pending.clear()]);
        Ok((cookies, Redirect::to("/")).into_response())
    };
    finished.await.unwrap_or_else(|error| explain(&app, error))
}

async fn sign_out(State(app): app::State, headers: HeaderMap) -> Result<impl IntoResponse> {
    let login = app.accounts.cookie(Cookie::LOGIN);
    if let (Ok(accounts), Some(cookie)) = (app.accounts.get(), login.read(&headers)) {
        // Only a real sign-in may have every socket checked.
        let was_signed_in = accounts.sign_in.authenticate(&cookie).is_ok();
        accounts.sign_in.sign_out(&cookie)?;
        app.gate.changes.send_if_modified(|()| was_signed_in);
    }
    Ok((StatusCode::NO_CONTENT, [login.clear()]))
}

fn callback_url(app: &App, headers: &HeaderMap, method: &str) -> Result<Url> {
    app.accounts.own_url(headers, &format!("/auth/{method}/callback"))
}

/// Back to the sign-in page, which asks `/auth/methods` what went wrong.
fn explain(app: &App, error: ApiError) -> Response {
    if error.status == StatusCode::NOT_FOUND {
        return error.into_response();
    }
    ([app.accounts.cookie(Cookie::PROBLEM).set(&error.error, PROBLEM_SECONDS)], Redirect::to("/"))
        .into_response()
}
