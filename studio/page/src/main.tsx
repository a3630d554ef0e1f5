import { render } from "preact";
import { follow } from "./edit/session";
import { listenForKeys } from "./keys";
import { connect } from "./store";
import { App } from "./ui/App";
import "./style/base.css";
import "./style/panels.css";
import "./style/diagram.css";
import "./style/timeline.css";
import "./style/edit.css";

connect();
void follow();
listenForKeys();
render(<App />, document.body);
