#include <format>
#include <sstream>

#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/tui/view.h"

namespace tenure::viewer::tui {
namespace {

using ftxui::Color;
using ftxui::Element;
using ftxui::Event;

std::string state_text(const View& view) {
  const auto& pauses = view.recording.collections;
  if (view.source_ended && !view.replays && !view.paused) return "ended";
  const std::string time =
      view.shown_pauses == 0 ? "" : " at " + seconds_text(seconds_of(pauses[view.shown_pauses - 1].measured.start_us));
  std::string state = view.replays ? "replay" : "live";
  if (view.paused) state = "paused";
  return std::format("{}: GC {}/{}{}", state, view.shown_pauses, pauses.size(), time);
}

Element verdict_line(const View& view) {
  if (!view.report) return line("Verdict: waiting for the agent");
  const model::Diagnosis& diagnosis = view.report->diagnosis;
  const auto findings = diagnosis.findings(diagnosis.verdict());
  const bool bad =
      diagnosis.verdict() == model::Verdict::premature_promotion || diagnosis.verdict() == model::Verdict::growing;
  std::string rest =
      findings.empty() ? "" : ": " + group_label(view.recording, findings.front()->group, model::Grouping::line);
  if (diagnosis.verdict() == model::Verdict::undetermined)
    rest = diagnosis.looks().empty() ? ": it needs an old collection" : ": it needs a longer recording";
  return ftxui::hbox({line(std::format("Verdict: {}", term(diagnosis.verdict()).words)) | ftxui::bold |
                          view.tint(bad ? Color(Color::Red) : Color()),
                      line(rest) | ftxui::xflex_shrink});
}

Element tab_line(const View& view) {
  ftxui::Elements tabs;
  for (const char* name : {"1 Heap", "2 Sites", "3 What if"}) {
    const bool chosen = tabs.size() == model::index_of(view.tab);
    tabs.push_back(chosen ? line(std::format("[{}]", name)) | ftxui::inverted : line(std::format(" {} ", name)));
  }
  return ftxui::hbox({ftxui::hbox(tabs), ftxui::filler(), line(state_text(view))});
}

std::string_view help_text(const View& view) {
  if (view.tab == View::Tab::what_if)
    return "y/Y young  r/R survivor ratio  t/T threshold  a adaptive  0 reset  q quit";
  if (view.tab == View::Tab::heap) return "space pause  left/right step  PgUp/PgDn Home/End seek  1-3 view  q quit";
  if (view.searching) return "type to search  enter keep  esc clear";
  return view.opened ? "up/down scroll  esc back  q quit"
                     : "up/down choose  enter open  s sort  / search  1-3 view  q quit";
}

void move_in_time(View& view, Event key) {
  // As tmux, screen and the Linux console send them.
  if (key.input() == "\x1b[1~") key = Event::Home;
  if (key.input() == "\x1b[4~") key = Event::End;
  const size_t last = view.recording.collections.size();
  const size_t leap = last / 10 + 1;
  const size_t now = view.shown_pauses;
  if (key == Event::Character(' ')) view.paused = !view.paused;
  for (const auto& [pressed, target] : {std::pair{Event::ArrowLeft, excess(now, 1)},
                                        {Event::ArrowRight, now + 1},
                                        {Event::PageUp, excess(now, leap)},
                                        {Event::PageDown, now + leap},
                                        {Event::Home, 0},
                                        {Event::End, last}}) {
    if (key != pressed) continue;
    view.shown_pauses = std::min(std::max<size_t>(target, 1), last);
    view.paused = view.replays || key != Event::End;
  }
}

}  // namespace

Element line(std::string_view text) { return ftxui::text(printable(text)); }

Element lines(const std::string& printable_text) {
  ftxui::Elements rows;
  std::istringstream text(printable_text);
  for (std::string row; std::getline(text, row);) rows.push_back(ftxui::text(row));
  return ftxui::vbox(rows);
}

Element screen(View& view, int width, int height) {
  constexpr int kFixedRows = 4;
  const int rows = std::max(height - kFixedRows, 1);
  Element body = line("");
  if (view.tab == View::Tab::heap) body = heap_panel(view, width, rows);
  if (view.tab == View::Tab::sites && view.report) body = sites_panel(view, rows);
  if (view.tab == View::Tab::what_if && view.report) body = what_if_panel(view);
  const model::JvmInfo& jvm = view.recording.jvm;
  return ftxui::vbox({line(std::format("{} (pid {})  {}", jvm.main_class, jvm.pid, jvm_label(jvm))), verdict_line(view),
                      tab_line(view), body | ftxui::size(ftxui::HEIGHT, ftxui::EQUAL, rows),
                      line(help_text(view)) | ftxui::dim});
}

bool press(View& view, const Event& key) {
  if (view.report && view.tab == View::Tab::sites && sites_key(view, key)) return true;
  if (view.report && view.tab == View::Tab::what_if && what_if_key(view, key)) return true;
  constexpr size_t kTabs = 3;
  if (key == Event::Tab) view.tab = static_cast<View::Tab>((model::index_of(view.tab) + 1) % kTabs);
  for (size_t tab = 0; tab < kTabs; ++tab) {
    if (key == Event::Character(static_cast<char>('1' + tab))) view.tab = static_cast<View::Tab>(tab);
  }
  move_in_time(view, key);
  return key != Event::Character('q');
}

}  // namespace tenure::viewer::tui
