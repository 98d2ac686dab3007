import type { ComponentType } from "react";
import { EntityScreen } from "../screens/entity/EntityScreen";
import { FeaturesScreen } from "../screens/features/FeaturesScreen";
import { GraphScreen } from "../screens/graph/GraphScreen";
import { HealthScreen } from "../screens/health/HealthScreen";
import { QueryScreen } from "../screens/query/QueryScreen";
import { SchemaScreen } from "../screens/schema/SchemaScreen";
import type { ScreenName } from "./route";
import type { Workbench } from "./workbench";

export interface ScreenEntry {
  name: ScreenName;
  title: string;
  group: string;
  Content: ComponentType<{ opened: Workbench }>;
}

export const SCREENS: readonly ScreenEntry[] = [
  { name: "schema", title: "Schema", group: "Build", Content: SchemaScreen },
  { name: "graph", title: "Graph", group: "Build", Content: GraphScreen },
  { name: "features", title: "Features", group: "Explore", Content: FeaturesScreen },
  { name: "entity", title: "Entity", group: "Explore", Content: EntityScreen },
  { name: "query", title: "Query", group: "Explore", Content: QueryScreen },
  { name: "health", title: "Health", group: "Operate", Content: HealthScreen },
];
