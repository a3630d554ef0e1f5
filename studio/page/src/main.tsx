import { render } from "preact";
import { startEditor } from "./edit/session";
import { listenForKeys } from "./keys";
import { keepPlaces } from "./places";
import { App } from "./ui/App";
import "./style/base.css";
import "./style/panes.css";
import "./style/panels.css";
import "./style/diagram.css";
import "./style/timeline.css";
import "./style/edit.css";

keepPlaces();
startEditor();
listenForKeys();
render(<App />, document.body);
