//! The editor's prompt as a message: its words with each file named where it was mentioned, and then what it embeds.

use std::path::Path;

use agent_client_protocol::{
    self as rpc,
    v1::schema::{ContentBlock, EmbeddedResourceResource as Resource},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use lair_protocol::{UserMessage, transcript::fenced};
use lair_runtime::Session;
use url::Url;

use super::invalid;

pub fn read(blocks: Vec<ContentBlock>, cwd: &Path, session: &Session) -> rpc::Result<UserMessage> {
    let (mut message, mut files) = (UserMessage::default(), String::new());
    for block in blocks {
        let (name, text) = match block {
            ContentBlock::Text(block) => {
                append(&mut message.text, &block.text);
                continue;
            }
            ContentBlock::Image(image) => {
                let picture = lair_tools::read_picture("The attachment", &*decode(&image.data)?);
                message.images.push(picture.map_err(invalid)?);
                continue;
            }
            // The agent reads it with its own tools, and so within the sandbox.
            ContentBlock::ResourceLink(link) => (name_of(&link.uri, cwd), None),
            ContentBlock::Resource(embedded) => unpack(embedded.resource, cwd, &mut message)?,
            _ => return Err(unsupported()),
        };
        append(&mut message.text, &format!("@{name}"));
        if let Some(text) = &text {
            // A selection has its lines after the file's name, as in `.env#L2:3`.
            session.learn_secrets(name.rsplit_once("#L").map_or(&name, |(path, _)| path), text);
        }
        files.extend(text.map(|text| format!("\n\n{name}, as the editor has it:\n{}", fenced("", &text))));
    }
    message.text += &files;
    Ok(message)
}

/// Returns an embedded resource's name and text. A picture is added to `message` instead.
fn unpack(
    resource: Resource,
    cwd: &Path,
    message: &mut UserMessage,
) -> rpc::Result<(String, Option<String>)> {
    let blob = match resource {
        Resource::TextResourceContents(file) => return Ok((name_of(&file.uri, cwd), Some(file.text))),
        Resource::BlobResourceContents(blob) => blob,
        _ => return Err(unsupported()),
    };
    let (name, bytes) = (name_of(&blob.uri, cwd), decode(&blob.blob)?);
    match (lair_tools::read_picture(&name, &*bytes), lair_protocol::text::decode(&bytes)) {
        (Ok(picture), _) => {
            message.images.push(picture);
            Ok((name, None))
        }
        (Err(_), Ok(text)) => Ok((name, Some(text))),
        (Err(error), _) => Err(invalid(format!("{error} Attach text or a picture."))),
    }
}

/// Some editors keep the spaces around a mention, and others send each block as a paragraph.
fn append(text: &mut String, more: &str) {
    let is_apart = text.is_empty() || text.ends_with(char::is_whitespace);
    if !is_apart && !more.starts_with(|first: char| first.is_whitespace() || ".,;:?!)".contains(first)) {
        text.push('\n');
    }
    *text += more;
}

/// A file's path as the tools take it, with any range of lines. Other addresses stay as they are.
fn name_of(uri: &str, cwd: &Path) -> String {
    let file = Url::parse(uri).ok().filter(|url| url.scheme() == "file");
    let name = file.and_then(|url| {
        let path = url.to_file_path().ok()?;
        let lines = url.fragment().map(|lines| format!("#{lines}")).unwrap_or_default();
        let inside = path.strip_prefix(cwd).ok().filter(|rest| !rest.as_os_str().is_empty());
        Some(format!("{}{lines}", inside.unwrap_or(&path).display()))
    });
    name.unwrap_or_else(|| uri.to_owned())
}

fn decode(data: &str) -> rpc::Result<Vec<u8>> {
    let letters: Vec<_> = data.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    BASE64_STANDARD.decode(letters).map_err(|error| invalid(format!("an attachment is not base64: {error}")))
}

fn unsupported() -> rpc::Error {
    invalid("lair takes text, files and pictures. Remove the other attachment")
}
