"""Drive a real JupyterLab from a playwright page."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PATIENCE = 120_000  # milliseconds

# Presses a key on a slider, and times the wait for new text, which appears only once the chart is drawn.
_MOVE = """async ([handle, key]) => {
  const readout = handle.closest(".voomkit-explorer, .explorer").querySelector(".voomkit-readout");
  const changed = new Promise((done, fail) => {
    new MutationObserver(done).observe(readout, { childList: true });
    setTimeout(() => fail(new Error("the slider changed nothing")), 60000);
  });
  const start = performance.now();
  handle.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  if (handle.type === "range") {  // an exported page's, which heeds only real keys
    handle.stepUp(key === "ArrowRight" ? 1 : -1);
    handle.dispatchEvent(new Event("input"));
  }
  await changed;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


@contextmanager
def serve(folder, start=(sys.executable, "-m", "jupyterlab", "--allow-root"), **variables):
    """Run `start` in `folder`, for JupyterLab on a free loopback port. Yields a notebook's URL, by name."""
    token = secrets.token_hex()
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        folders = [
            "JUPYTER_CONFIG",
            "JUPYTER_DATA",
            "JUPYTER_RUNTIME",
            "JUPYTERLAB_SETTINGS",
            "JUPYTERLAB_WORKSPACES",
        ]
        environment = os.environ | {f"{name}_DIR": home for name in folders} | {"JUPYTER_TOKEN": token}
        settings = {
            "ServerApp": {"ip": "127.0.0.1", "port": 0, "log_level": "ERROR"},
            "LabApp": {
                "open_browser": "BROWSER" in variables,
                "expose_app_in_browser": True,
                "news_url": None,
                "extension_manager": "readonly",
                "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            },
        }
        Path(home, "jupyter_server_config.json").write_text(json.dumps(settings), encoding="utf-8")
        server = subprocess.Popen(start, cwd=folder, env=environment | variables)
        try:
            address = _address(server, Path(home))
            yield lambda name: f"{address}lab/tree/{name}?token={token}&reset"
        finally:
            server.terminate()
            server.wait(60)


def _address(server, home):
    deadline = time.monotonic() + PATIENCE / 1000
    while server.poll() is None and time.monotonic() < deadline:
        for path in home.glob("jpserver-*.json"):
            if (text := path.read_text(encoding="utf-8")).endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start")


def command(page, name):
    page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => null)", name)


def notebook(page, call):
    """Call a method of the open notebook's panel, and wait for it."""
    page.evaluate(f"window.jupyterapp.shell.currentWidget.{call}.then(() => null)")


def open_notebook(page, url):
    page.set_default_timeout(PATIENCE)
    page.goto(url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )


def run_all(page, url):
    open_notebook(page, url)
    command(page, "notebook:run-all-cells")


def explorer(page, label):
    """The first explorer that has a control with this label, scrolled into view and drawn."""
    found = page.locator(".voomkit-explorer", has=page.locator("label", has_text=label)).first
    reveal(found)
    return found


def reveal(explorer):
    explorer.locator("canvas").wait_for(state="attached")
    explorer.evaluate("element => element.scrollIntoView({block: 'center'})")


def move(page, handle, key):
    """Press a key on a slider's handle. Returns the milliseconds until the chart is repainted."""
    return page.evaluate(_MOVE, [handle.element_handle(), key])
