import { render } from "preact";
import { listenForKeys } from "./keys";
import { connect } from "./store";
import { App } from "./ui/App";
import "./style/base.css";
import "./style/panels.css";
import "./style/diagram.css";
import "./style/timeline.css";

connect();
listenForKeys();
render(<App />, document.body);
