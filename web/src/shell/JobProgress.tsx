import type { ReactElement } from "react";
import { countOf, formatShare } from "../data/format";
import { LoadingState } from "../design";
import type { Job } from "./workbench";

export function describeJob(job: Job | null | undefined, otherwise: string): string {
  if (!job?.activity) return otherwise;
  const done = job.fraction === null ? "" : `, ${formatShare(job.fraction)}`;
  const records = job.rows > 0 ? `: ${countOf(job.rows, "record")}` : "…";
  return `${job.activity.charAt(0).toUpperCase()}${job.activity.slice(1)}${records}${job.rows > 0 ? done : ""}`;
}

export function JobProgress({ job, otherwise }: { job: Job | null | undefined; otherwise: string }): ReactElement {
  return <LoadingState label={describeJob(job, otherwise)} />;
}
