//! The caller's study records and preferences, and messages to the study assistant.

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use lair_catalog::{Agent, Catalog};
use lair_study::{Dispatch, Draft, Error, Filter, Kind, Mode, Page, Preferences, Record, Student, Values};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Api, Workspace, WorkspaceQuery, sessions::Id, turns::picture};
use crate::{
    access::Caller,
    app::{App, blocking},
    error::{ApiError, Result},
    extract::{Json, Path, Query},
    hub::Handle,
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(list_study_records, create_study_record))
        .routes(routes!(get_study_record, update_study_record, delete_study_record))
        .routes(routes!(get_study_preferences, set_study_preferences))
        .routes(routes!(get_time_zone, report_time_zone))
        .routes(routes!(list_study_modes))
        .routes(routes!(send_study_message))
}

impl App {
    fn student(&self, owner: &str) -> Result<Student> {
        let settings = self.root_settings()?;
        Ok(Student::new(self.runtime.store(), self.runtime.host(), &settings, owner))
    }
}

impl Handle {
    /// Sends a message in its mode. A turn that is under way in another mode is ended first.
    pub async fn send_to_study(&self, mut draft: Draft) -> Result<()> {
        draft.images = draft.images.iter().map(|image| picture(&image.data)).collect::<Result<_>>()?;
        let (id, view) = (draft.id.take(), self.view()?);
        // When the operator writes in a student's session, the operator's time zone must not be taken for the
        // student's.
        draft.time_zone.take_if(|_| self.caller().owner != view.owner);
        if let Some(wanted) = &mut draft.agent {
            let modes = modes(&self.catalog()?);
            let own = modes.into_iter().find(|mode| mode.agent.eq_ignore_ascii_case(wanted.trim()));
            let rule = "the mode must be DEFAULT, EXAM, STUDY, REVIEW, or an agent that extends `study`";
            *wanted = own.ok_or_else(|| ApiError::invalid(rule))?.agent;
        }
        let Dispatch { agent, message } = self.app().student(&view.owner)?.dispatch(draft)?;
        self.change_to(&agent).await?;
        self.send(id, message).await
    }
}

/// The caller's own records. Not even the operator has another's.
struct OwnRecords(Student);

impl FromRequestParts<Arc<App>> for OwnRecords {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        app.student(&Caller::from_request_parts(parts, app).await?.owner).map(Self)
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { .. } => Self::invalid(error),
            Error::NotFound(_) => Self::not_found(error),
            Error::Full(_) => Self::conflict("TOO_MANY_RECORDS", error),
            Error::Setting(_) | Error::Store(_) | Error::Database(_) => Self::internal(error),
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OfKind {
    kind: Kind,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OneRecord {
    kind: Kind,
    id: String,
}

/// Classes and tasks come by date, and subjects by term and name.
#[utoipa::path(get, path = "/study/records/{kind}", params(OfKind, Filter), responses((status = OK, body = Page)))]
async fn list_study_records(
    OwnRecords(student): OwnRecords,
    Path(OfKind { kind }): Path<OfKind>,
    Query(filter): Query<Filter>,
) -> Result<Json<Page>> {
    // A search reads all the notes, so it runs on a blocking thread.
    blocking(move || Ok(student.list(kind, &filter)?)).await.map(Json)
}

/// A date without an offset is in the caller's time zone.
#[utoipa::path(post, path = "/study/records/{kind}", params(OfKind), responses((status = CREATED, body = Record)))]
async fn create_study_record(
    OwnRecords(student): OwnRecords,
    Path(OfKind { kind }): Path<OfKind>,
    Json(values): Json<Values>,
) -> Result<(StatusCode, Json<Record>)> {
    Ok((StatusCode::CREATED, Json(student.create(kind, values)?)))
}

/// With its long texts.
#[utoipa::path(get, path = "/study/records/{kind}/{id}", params(OneRecord), responses((status = OK, body = Record)))]
async fn get_study_record(
    OwnRecords(student): OwnRecords,
    Path(OneRecord { kind, id }): Path<OneRecord>,
) -> Result<Json<Record>> {
    Ok(Json(student.get(kind, &id)?))
}

/// Changes the fields that are given. `null` clears one.
#[utoipa::path(patch, path = "/study/records/{kind}/{id}", params(OneRecord), responses((status = OK, body = Record)))]
async fn update_study_record(
    OwnRecords(student): OwnRecords,
    Path(OneRecord { kind, id }): Path<OneRecord>,
    Json(values): Json<Values>,
) -> Result<Json<Record>> {
    Ok(Json(student.update(kind, &id, values)?))
}

/// Deletes it for good, with all that belongs to it.
#[utoipa::path(delete, path = "/study/records/{kind}/{id}", params(OneRecord), responses((status = NO_CONTENT)))]
async fn delete_study_record(
    OwnRecords(student): OwnRecords,
    Path(OneRecord { kind, id }): Path<OneRecord>,
) -> Result<StatusCode> {
    student.delete(kind, &id)?;
    Ok(StatusCode::NO_CONTENT)
}

/// The caller's reply language and time zone, if they have chosen any.
#[utoipa::path(get, path = "/study/preferences", responses((status = OK, body = Preferences)))]
async fn get_study_preferences(OwnRecords(student): OwnRecords) -> Result<Json<Preferences>> {
    Ok(Json(student.preferences()?))
}

/// Replaces both.
#[utoipa::path(put, path = "/study/preferences", responses((status = OK, body = Preferences)))]
async fn set_study_preferences(
    OwnRecords(student): OwnRecords,
    Json(wanted): Json<Preferences>,
) -> Result<Json<Preferences>> {
    Ok(Json(student.set_preferences(&wanted)?))
}

#[derive(Serialize, ToSchema)]
struct StudyModeInfo {
    agent: String,
    description: String,
    /// A mode of the user's own has none.
    mode: Option<Mode>,
}

fn modes(catalog: &Catalog) -> Vec<StudyModeInfo> {
    let built_in = |name: &str| Mode::ALL.into_iter().find(|mode| mode.agent() == name);
    let is_mode = |agent: &Agent| {
        // An agent may extend the one that it replaces, whose name leads back to itself.
        let line =
            std::iter::successors(Some(agent.clone()), |agent| catalog.agent(agent.extends.as_ref()?).ok());
        line.take(8).any(|agent| built_in(&agent.name).is_some())
    };
    let found = catalog.agents().flatten().filter(is_mode);
    let mut modes: Vec<_> = found
        .map(|it| StudyModeInfo { mode: built_in(&it.name), agent: it.name, description: it.description })
        .collect();
    modes.sort_by_key(|it| it.mode.map_or(usize::MAX, |mode| mode as usize));
    modes
}

/// The built-in modes, and then the agents that extend one of them.
#[utoipa::path(get, path = "/study/modes", params(WorkspaceQuery), responses((status = OK, body = Vec<StudyModeInfo>)))]
async fn list_study_modes(workspace: Workspace) -> Result<Json<Vec<StudyModeInfo>>> {
    blocking(move || Ok(modes(&workspace.catalog()?))).await.map(Json)
}

/// The zone that the caller's dates are in.
#[utoipa::path(get, path = "/study/device", responses((status = OK, body = StudyDevice)))]
async fn get_time_zone(OwnRecords(student): OwnRecords) -> Result<Json<StudyDevice>> {
    Ok(Json(StudyDevice { time_zone: student.time_zone()?.iana_name().unwrap_or("UTC").to_owned() }))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StudyDevice {
    /// An IANA name.
    time_zone: String,
}

/// Tells which zone the client is in. The first that is told applies, until the caller chooses one.
#[utoipa::path(put, path = "/study/device", responses((status = NO_CONTENT)))]
async fn report_time_zone(
    OwnRecords(student): OwnRecords,
    Json(device): Json<StudyDevice>,
) -> Result<StatusCode> {
    student.report_time_zone(&device.time_zone)?;
    Ok(StatusCode::NO_CONTENT)
}

/// Like a session's `messages`, with a mode and the record that is in view.
#[utoipa::path(post, path = "/study/sessions/{id}/messages", params(Id), responses((status = ACCEPTED)))]
async fn send_study_message(session: Handle, Json(draft): Json<Draft>) -> Result<StatusCode> {
    session.send_to_study(draft).await.map(|()| StatusCode::ACCEPTED)
}
