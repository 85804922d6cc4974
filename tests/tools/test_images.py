import base64
import struct
import zlib
from io import BytesIO

import pytest
from mcp import Client
from PIL import Image

from tests.support.browser import require_browser
from tests.support.documents import docx_bytes, drawn_pdf, pdf_bytes, saved
from tests.support.service import next_args, run_cli

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
COLOURED_PAGES = saved(drawn_pdf(*(f"{n / 10} 0 0 rg 0 0 612 792 re f" for n in range(1, 9))).write)


def picture(kind="PNG", size=(40, 20), colour=RED, mode="RGB", **options):
    return saved(lambda file: Image.new(mode, size, colour).save(file, kind, **options))


def opened(image):
    found = Image.open(BytesIO(base64.b64decode(image["data"])))
    assert (found.get_format_mimetype(), found.size) == (image["mimeType"], (image["width"], image["height"]))
    return found.convert("RGB")


def colour_at(image, x=5, y=5):
    return pytest.approx(opened(image).getpixel((x, y)), abs=6)


@pytest.fixture
def see(service, origin):
    return lambda body, kind="application/octet-stream", **args: service.call(
        "fetch", url=origin.serve("/file", body, kind), format="image", fresh=True, **args
    )


def test_a_pdf_gives_its_first_page_and_leads_through_the_rest(service, see):
    first = see(COLOURED_PAGES)
    assert [(each["page"], each["width"], each["height"]) for each in first["images"]] == [(1, 1212, 1568)]
    asked = service.call("fetch", **next_args(first))
    assert "A call gives at most 5 pages." in asked["warnings"]
    rest = service.call("fetch", **next_args(asked))
    assert rest["warnings"] == []
    for number, image in enumerate(asked["images"] + rest["images"], 2):
        assert (image["page"], colour_at(image)) == (number, (25.5 * number, 0, 0))
    assert number == 8


def test_the_id_of_a_text_stands_for_its_url(service, origin):
    text = service.call("fetch", url=origin.serve("/", pdf_bytes("One", "Two"), "application/pdf"), pages="1")
    assert service.call("fetch", cacheId=text["cacheId"], format="image", pages=2)["images"][0]["page"] == 2


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "GIF", "AVIF", "BMP"])
def test_a_picture_is_known_by_its_bytes(see, kind):
    [image] = see(picture(kind), "text/html")["images"]
    assert (image["width"], image["height"], "page" in image, colour_at(image)) == (40, 20, False, RED)


def test_a_picture_is_shown_as_a_person_sees_it(see):
    exif = Image.Exif()
    exif[0x0112] = 6
    [turned] = see(picture("JPEG", (3136, 1000), exif=exif))["images"]
    assert (turned["width"], turned["height"]) == (500, 1568)
    assert colour_at(see(picture(colour=(0, 0, 0, 0), mode="RGBA"))["images"][0]) == WHITE
    assert colour_at(see(picture("JPEG", colour=(0, 255, 255, 0), mode="CMYK"))["images"][0]) == RED
    tiff = picture("TIFF", save_all=True, append_images=[Image.new("RGB", (9, 9), BLUE)])
    assert colour_at(see(tiff, pages="2")["images"][0]) == BLUE


def test_a_long_picture_comes_in_parts(service, see):
    first = see(picture(size=(600, 5000)))
    assert (first["images"][0]["width"], first["images"][0]["height"], next_args(first)["offset"]) == (600, 1568, 1400)


def test_too_many_pixels_are_refused_by_the_header_alone(see):
    header = b"IHDR" + struct.pack("!II5B", 20_000, 20_000, 8, 2, 0, 0, 0)
    small = picture()
    error = see(small[:12] + header + struct.pack("!I", zlib.crc32(header)) + small[33:])["error"]
    assert (error["code"], "80,000,000" in error["message"]) == ("too_large", True)
    in_pdf = picture("PDF").replace(b"/Width 40", b"/Width 20000").replace(b"/Height 20", b"/Height 20000")
    assert see(in_pdf)["error"]["code"] == "too_large"


@pytest.mark.parametrize(
    ("body", "args", "code", "words"),
    [
        (COLOURED_PAGES, {"pages": "9"}, "not_found", "the last is page 8"),
        (pdf_bytes("Secret", password="x"), {}, "unreadable_document", "password"),
        (picture(size=(400, 400))[:60], {}, "unreadable_document", "damaged"),
        (docx_bytes("Words"), {}, "unsupported_content", 'without format "image"'),
    ],
    ids=["no such page", "locked", "cut", "docx"],
)
def test_what_cannot_be_shown_says_why(see, body, args, code, words):
    error = see(body, **args)["error"]
    assert (error["code"], words in error["message"]) == (code, True)


def test_a_screenshot_has_its_pictures_and_leads_down_the_page(service, origin, other_origin):
    require_browser()
    origin.serve("/red.png", picture(), "image/png")
    origin.serve("/blue.png", picture(colour=BLUE), "image/png")
    off_the_allowlist = other_origin.serve("/", picture(), "image/png").replace("127.0.0.1", "localhost")
    page = f"""<!doctype html><title>Long</title><body style="margin:0"><style>img {{display:block}}</style>
        <img src=/red.png width=400 height=400><img src="{off_the_allowlist}" width=9 height=100>
        <div style="height:2000px"></div><img src=/blue.png loading=lazy width=400 height=100>"""
    first = service.call(
        "fetch", {"network": {"allowlist": ["127.0.0.1"]}}, url=origin.serve("/", page), format="image"
    )
    assert (first["title"], first["images"][0]["height"], colour_at(first["images"][0])) == ("Long", 1568, RED)
    assert ("blocked" in first["warnings"][0], other_origin.requests) == (True, [])
    last = service.call("fetch", **next_args(first))
    assert (last["images"][0]["height"], colour_at(last["images"][0], y=1150)) == (1200, BLUE)
    assert "Next:" not in "".join(last["warnings"])


def test_an_application_is_scrolled_in_its_own_pane(see):
    require_browser()
    page = """<!doctype html><body style="margin:0"><main style="height:100vh;overflow:auto">
        <div style="height:3000px;background:red"></div><div style="height:3000px;background:lime"></div></main>"""
    assert colour_at(see(page, "text/html", offset=3100)["images"][0]) == GREEN


def test_a_drawing_is_drawn(see):
    require_browser()
    svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect width="9" height="9" fill="blue"/></svg>'
    [image] = see(svg, "image/svg+xml")["images"]
    assert colour_at(image, image["width"] // 2, image["height"] // 2) == BLUE


@pytest.mark.anyio
async def test_mcp_gives_image_content(service, origin):
    async with Client(f"{service.url}/mcp") as client:
        args = {"url": origin.serve("/", COLOURED_PAGES), "format": "image", "pages": "2-3"}
        text, *images = (await client.call_tool("fetch", args)).content
        refused = await client.call_tool("fetch", args | {"pages": "", "query": "red"})
    assert "pages 2-3 of 8" in text.text
    assert [(image.type, image.mime_type) for image in images] == [("image", "image/png")] * 2
    assert (refused.is_error, "reads text" in refused.content[0].text) == (True, True)


def test_the_command_line_saves_them(origin, tmp_path):
    words = ("fetch", origin.serve("/", COLOURED_PAGES), "--format", "image")
    done = run_cli(*words, "--pages", "2,4", "--out", tmp_path / "new")
    assert done.stdout.split() == [str(tmp_path / "new" / f"page-{number}.png") for number in (2, 4)]
    assert "--pages 2-8" in run_cli(*words, "--out", tmp_path / "one.jpg").stderr
    assert [Image.open(tmp_path / name).format for name in ("new/page-4.png", "one.jpg")] == ["PNG", "JPEG"]
    assert "--out" in run_cli(*words).stderr
