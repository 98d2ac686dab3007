import { type ReactElement, useMemo } from "react";
import { Warnings } from "../../data/Answered";
import { type Statistic, formatCount, formatNumber, formatShare, formatTime } from "../../data/format";
import { formatIndex, stabilityOf } from "../../data/Stability";
import { textOf } from "../../data/Value";
import { type Figure, Figures, LoadingState, Panel, SelectField } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { Distribution } from "./Distribution";
import { History, MEASURES } from "./History";
import { type CutProfile, type Profile, type ProfileKind, chooseCut, profileOfColumn } from "./profile";

function typicalValue(profile: CutProfile, kind: ProfileKind): Figure {
  if (kind === "category") {
    const [first] = profile.commonest ?? [];
    const note = first && `${formatShare(first.count / profile.sampled_rows)} of rows`;
    return { label: "Commonest", value: first ? textOf(first.value) : "–", note };
  }
  const show = (value?: Statistic): string =>
    kind === "time" ? formatTime(value?.toString()).slice(0, 10) : formatNumber(value);
  return {
    label: kind === "length" ? "Median length" : "Median",
    value: show(profile.quantiles?.p50),
    note: profile.min === null ? undefined : `${show(profile.min)} to ${show(profile.max)}`,
  };
}

function figuresOf(profile: CutProfile, kind: ProfileKind): Figure[] {
  const { word, tone } = stabilityOf(profile.psi);
  const period = profile.until ? `until ${formatTime(profile.until)}` : `at ${formatTime(profile.cut)}`;
  return [
    { label: "Rows", value: formatCount(profile.rows), note: profile.cut ? period : undefined },
    { label: "NULL", value: formatShare(profile.null_share), note: "of those rows" },
    typicalValue(profile, kind),
    { label: "Stability index", value: formatIndex(profile.psi), note: `${word} since the first cut`, tone },
  ];
}

/** A feature's figures and distribution at one cut, and its history over all of them. */
export function FeatureProfile({ profile, name }: { profile: Profile; name: string }): ReactElement {
  const { parameters } = useRoute();
  const column = useMemo(() => profileOfColumn(profile, name), [profile, name]);
  const cuts = column?.cuts ?? [];
  const shown = chooseCut(cuts, parameters.get("at"));
  if (!column || !shown) return <LoadingState label="Loading the profile…" />;
  const measure = parameters.get("measure") ?? "values";
  const cutOptions = cuts.map(({ cut }) => ({ value: cut ?? "", label: formatTime(cut) }));
  return (
    <>
      <Figures figures={figuresOf(shown, column.kind)} />
      <div className="side-by-side">
        <Panel
          title="Distribution"
          note={!shown.exact && `sample of ${formatCount(shown.sampled_rows)}`}
          actions={
            <SelectField
              label="At the cut"
              hideLabel
              value={shown.cut ?? ""}
              options={cutOptions}
              onChange={(at) => setParameters({ at })}
            />
          }
        >
          <Distribution profile={shown} kind={column.kind} />
        </Panel>
        <Panel
          title="History"
          actions={
            <SelectField
              label="Measure"
              hideLabel
              value={measure}
              options={MEASURES}
              onChange={(value) => setParameters({ measure: value })}
            />
          }
        >
          <History cuts={cuts} kind={column.kind} measure={measure} />
        </Panel>
      </div>
      <Warnings warnings={profile.warnings} />
    </>
  );
}
