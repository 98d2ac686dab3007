/** The design system: what every screen is built from. Importing it also brings its style sheets. */
import "./tokens.css";
import "./base.css";
import "./controls.css";
import "./surfaces.css";
import "./table.css";

export { Badge, type Tone } from "./Badge";
export { Button } from "./Button";
export { CodeBlock } from "./CodeBlock";
export { type Column, DataTable } from "./DataTable";
export { Dialog } from "./Dialog";
export { Checkbox, Field, SelectField, TextField } from "./Field";
export { type Figure, Figures } from "./Figures";
export { Icon, type IconName } from "./Icon";
export { Panel, Screen } from "./Panel";
export { EmptyState, ErrorState, LoadingState, Notice } from "./States";
export { Tabs } from "./Tabs";
export { useSize } from "./useSize";
