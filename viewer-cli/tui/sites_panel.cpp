#include <algorithm>
#include <format>

#include "viewer-cli/report/exports.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/tui/view.h"

namespace tenure::viewer::tui {
namespace {

using ftxui::Element;
using ftxui::Event;
using model::SiteGroup;

constexpr std::array kOrders{"promoted", "allocated", "died in old", "still alive"};

std::vector<const SiteGroup*> listed(const View& view) {
  std::vector<const SiteGroup*> groups;
  const auto same_letter = [](unsigned char first, unsigned char second) {
    return std::tolower(first) == std::tolower(second);
  };
  for (const SiteGroup& group : view.report->groups) {
    const std::string label = view.search.empty() ? "" : site_label(view.recording, group.example.site);
    if (view.search.empty() || !std::ranges::search(label, view.search, same_letter).empty()) groups.push_back(&group);
  }
  std::ranges::stable_sort(groups, std::greater{}, [&](const SiteGroup* group) {
    return std::array{group->promoted.bytes, group->allocated.bytes, static_cast<double>(group->died_bytes),
                      static_cast<double>(group->alive_bytes)}
        .at(model::index_of(view.order));
  });
  return groups;
}

ftxui::Elements details(const View& view, const SiteGroup& group) {
  const model::Diagnosis& diagnosis = view.report->diagnosis;
  const auto median = [&](model::LifetimeUnit unit) {
    return lifetime_text(diagnosis.lifetimes().curve(group.sites, unit).median(), unit);
  };
  ftxui::Elements rows{
      line(site_label(view.recording, group.example.site)) | ftxui::bold,
      line(std::format("Verdict: {}. Allocated {} in {}.", term(diagnosis.judge(group).verdict).words,
                       bytes_text(group.allocated.bytes), count_text(group.samples, "sample"))),
      line(std::format("Median lifetime: GC {}; {}; {} of allocation.", median(model::LifetimeUnit::collections),
                       median(model::LifetimeUnit::microseconds), median(model::LifetimeUnit::allocated_bytes)))};
  if (group.promoted_samples > 0) {
    rows.push_back(line(
        std::format("Promoted {} ({}): {} died, {} alive, {} unknown.", bytes_text(group.promoted.bytes),
                    interval_text(group.promoted.interval()), percent_text(group.share(group.died_bytes)),
                    percent_text(group.share(group.alive_bytes)), percent_text(group.share(group.unknown_bytes)))));
  }
  for (size_t cause = 0; cause < group.by_cause.size(); ++cause) {
    if (group.by_cause[cause] > 0)
      rows.push_back(line(std::format("{:>10}  {}", bytes_text(group.by_cause[cause]),
                                      term(static_cast<model::PromotionCause>(cause)).words)));
  }
  constexpr size_t kStacks = 5;
  std::vector<SiteGroup> stacks = group_sites(view.recording, model::Grouping::stack, [&](const model::Origin& origin) {
    return std::ranges::binary_search(group.sites, origin.site);
  });
  stacks.resize(std::min(stacks.size(), kStacks));
  for (const SiteGroup& stack : stacks) {
    rows.push_back(line(std::format("Stack with {} promoted, on {}", bytes_text(stack.promoted.bytes),
                                    thread_label(view.recording, stack.example.thread))) |
                   ftxui::bold);
    for (const model::FrameId frame : frames_of(view.recording, stack.example))
      rows.push_back(line("  at " + frame_label(view.recording, frame)));
  }
  return rows;
}

void type_search(View& view, const Event& key) {
  if (key.is_character()) view.search += key.character();
  if (key == Event::Backspace) {
    const auto lead = std::find_if(view.search.rbegin(), view.search.rend(),
                                   [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
    view.search.resize(excess(static_cast<size_t>(view.search.rend() - lead), 1));
  }
  if (key == Event::Escape) view.search.clear();
  view.searching = key != Event::Escape && key != Event::Return;
  view.selected = 0;
}

}  // namespace

Element sites_panel(const View& view, int height) {
  const std::vector<const SiteGroup*> groups = listed(view);
  const size_t selected = std::min(view.selected, excess(groups.size(), 1));
  if (view.opened && !groups.empty()) {
    ftxui::Elements rows = details(view, *groups[selected]);
    rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(std::min(view.scrolled, rows.size() - 1)));
    rows.resize(std::min(rows.size(), static_cast<size_t>(height)));
    return ftxui::vbox(rows);
  }
  const std::string search = view.searching || !view.search.empty()
                                 ? std::format(", with \"{}{}\"", view.search, view.searching ? "_" : "")
                                 : "";
  ftxui::Elements rows{line(std::format("{} by bytes {} (estimated){}", count_text(groups.size(), "site"),
                                        kOrders.at(model::index_of(view.order)), search)),
                       line(std::format(" {:>8} {:>5} {:>9}  site", "promoted", "died", "allocated")) | ftxui::bold};
  const auto visible = static_cast<size_t>(std::max(height - 2, 1));
  for (size_t i = selected / visible * visible; i < groups.size() && rows.size() < visible + 2; ++i) {
    const SiteGroup& group = *groups[i];
    const Element row =
        line(std::format("{}{:>8} {:>5} {:>9}  {} {}", i == selected ? '>' : ' ', bytes_text(group.promoted.bytes),
                         group.promoted_samples > 0 ? percent_text(group.share(group.died_bytes)) : "-",
                         bytes_text(group.allocated.bytes), group_label(view.recording, group, model::Grouping::line),
                         class_label(view.recording, group.example.site)));
    rows.push_back(i == selected ? row | ftxui::inverted : row);
  }
  return ftxui::vbox(rows);
}

bool sites_key(View& view, const Event& key) {
  size_t& position = view.opened ? view.scrolled : view.selected;
  if (view.searching) {
    type_search(view, key);
  } else if (key == Event::ArrowDown || key == Event::ArrowUp) {
    position = key == Event::ArrowDown ? position + 1 : excess(position, 1);
    view.selected = std::min(view.selected, excess(listed(view).size(), 1));
  } else if (key == Event::Return || key == Event::Escape) {
    if (!view.opened && key == Event::Escape) view.search.clear();
    view.opened = !view.opened && key == Event::Return;
    view.scrolled = 0;
  } else if (key == Event::Character('s') && !view.opened) {
    view.order = static_cast<View::Order>((model::index_of(view.order) + 1) % kOrders.size());
    view.selected = 0;
  } else if (key == Event::Character('/') && !view.opened) {
    view.searching = true;
  } else {
    return false;
  }
  return true;
}

}  // namespace tenure::viewer::tui
