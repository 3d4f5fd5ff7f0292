#pragma once

#include <chrono>
#include <ftxui/component/event.hpp>
#include <ftxui/dom/elements.hpp>
#include <memory>

#include "viewer-cli/report/forecast_report.h"

namespace tenure::viewer::tui {

using Clock = std::chrono::steady_clock;

// Everything on screen, and what the keys have chosen.
struct View {
  enum class Tab : uint8_t { heap, sites, what_if };
  enum class Order : uint8_t { promoted, allocated, died, alive };

  model::Recording recording;
  bool replays = false;
  bool source_ended = false;
  bool has_color = true;

  // Made anew for a new summary, as often as the CPU budget allows.
  std::unique_ptr<Report> report;
  std::unique_ptr<Evidence> evidence;

  Tab tab = Tab::heap;
  size_t shown_pauses = 0;  // the last of these is the one on screen
  bool paused = false;

  Order order = Order::promoted;
  std::string search;
  bool searching = false;
  size_t selected = 0;
  bool opened = false;
  size_t scrolled = 0;

  // What-if flags that differ from the recorded ones.
  std::map<std::string, uint64_t> changes;

  [[nodiscard]] ftxui::Decorator tint(ftxui::Color color) const {
    return has_color ? ftxui::color(color) : ftxui::nothing;
  }
};

// A user's text, made safe for the terminal.
ftxui::Element line(std::string_view text);
ftxui::Element lines(const std::string& printable_text);

// Each panel draws itself into that many columns and rows, and says whether it used a key.
ftxui::Element heap_panel(const View& view, int width, int height);
ftxui::Element sites_panel(const View& view, int height);
bool sites_key(View& view, const ftxui::Event& key);
ftxui::Element what_if_panel(View& view);
bool what_if_key(View& view, const ftxui::Event& key);

ftxui::Element screen(View& view, int width, int height);
// Returns false to quit.
bool press(View& view, const ftxui::Event& key);

}  // namespace tenure::viewer::tui
