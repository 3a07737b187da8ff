"""The pages. Each is a body in this folder and a script of the same name in `static/js`.

A page holds no data, and reads its token from a part of the address that the server never sees. So pages are open.
"""

from importlib.resources import files
from typing import NamedTuple

_DOCUMENT = """<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<title>{title} · Isyarat</title>
<link rel="icon" href="/static/logo.svg">
{assets}
<script type="module" src="/static/js/{name}.js"></script>
</head>
<body>
{body}</body>
</html>
"""
_TAGS = {"css": '<link rel="stylesheet" href="/static/{}">', "js": '<script defer src="/static/{}"></script>'}
_MARKET = ("css/market.css", "vendor/uplot/uPlot.min.css", "vendor/uplot/uPlot.iife.min.js")
_EXPLORER = ("vendor/swagger-ui/swagger-ui.css.gz", "css/docs.css", "vendor/swagger-ui/swagger-ui-bundle.js.gz")


class WebPage(NamedTuple):
    name: str
    title: str
    assets: tuple[str, ...]
    language: str = "en"

    def html(self) -> str:
        paths = ("css/base.css", *self.assets)
        assets = "\n".join(_TAGS[path.removesuffix(".gz").rpartition(".")[2]].format(path) for path in paths)
        body = files(__name__).joinpath(f"{self.name}.html").read_text(encoding="utf-8")
        return _DOCUMENT.format(name=self.name, title=self.title, language=self.language, assets=assets, body=body)


PAGES = {
    "/": WebPage("board", "Market", _MARKET),
    "/ticker/{ticker:str}": WebPage("ticker", "Company", _MARKET),
    "/kiosk": WebPage("kiosk", "Kios", ("css/kiosk.css",), language="id"),
    "/operator": WebPage("operator", "Cameras", ("css/operator.css",)),
    "/docs": WebPage("docs", "API", _EXPLORER),
}
