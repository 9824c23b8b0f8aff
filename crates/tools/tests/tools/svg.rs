use resvg::tiny_skia::{Color, Pixmap};
use serde_json::json;

use crate::fixture::Fixture;

fn drawing(content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10">{content}</svg>"#)
}

/// The result's text, and the saved picture.
fn render(fixture: &Fixture, content: &str) -> (String, Pixmap) {
    fixture.write("art/a.svg", drawing(content));
    let output =
        fixture.call("render_svg", json!({"file_path": "art/a.svg", "width": 40, "output_path": "a.png"}));
    let output = output.unwrap();
    assert_eq!(output.images[0].media_type, "image/png");
    (output.content, Pixmap::decode_png(&fixture.read("a.png")).unwrap())
}

fn red_and_alpha(picture: &Pixmap, x: u32) -> (u8, u8) {
    picture.pixel(x, 10).map(|pixel| (pixel.red(), pixel.alpha())).unwrap()
}

#[test]
fn a_drawing_is_shown_and_saved_with_its_transparency() {
    let (text, picture) = render(&Fixture::new(), r#"<rect width="10" height="10" fill="red"/>"#);
    assert!(text.contains("Saved a.png: 40x20"), "{text}");
    assert_eq!((red_and_alpha(&picture, 5), red_and_alpha(&picture, 30)), ((255, 255), (0, 0)));
}

#[test]
fn a_linked_picture_is_read_only_if_the_sandbox_allows_it() {
    let fixture = Fixture::new();
    let mut red = Pixmap::new(4, 4).unwrap();
    red.fill(Color::from_rgba8(255, 0, 0, 255));
    fixture.write("art/red.png", red.encode_png().unwrap());
    fixture.write("private/red.png", red.encode_png().unwrap());
    let hidden = fixture.path("private/red.png").display().to_string();
    for (href, alpha) in [("red.png", 255), ("../private/red.png", 0), (&hidden, 0)] {
        let (text, picture) = render(&fixture, &format!(r#"<image href="{href}" width="10" height="10"/>"#));
        assert_eq!((red_and_alpha(&picture, 10).1, text.contains("Left out")), (alpha, alpha == 0), "{text}");
    }
}

#[test]
fn bad_input_is_refused_and_writes_nothing() {
    let fixture = Fixture::new();
    fixture.write("a.svg", drawing(""));
    fixture.write("cut.svg", "<svg><g></svg>");
    fixture.write("deep.svg", drawing(&("<g>".repeat(50_000) + &"</g>".repeat(50_000))));
    fixture.fails("render_svg", json!({"file_path": "cut.svg"}), "cannot render cut.svg");
    fixture.fails("render_svg", json!({"file_path": "deep.svg"}), "cannot render deep.svg");
    fixture.fails("render_svg", json!({"file_path": "a.svg", "output_path": "a.svg"}), ".png");
    fixture.fails("render_svg", json!({"file_path": "a.svg", "width": 0}), "from 1 to 4096");
    fixture.fails("render_svg", json!({"file_path": "a.svg", "width": 9000, "output_path": "a.png"}), "4096");
    assert!(fixture.read("a.svg") == drawing("").as_bytes() && !fixture.path("a.png").exists());
}
