#include "pipelines/command/play.h"

#include <unistd.h>

#include <algorithm>

#include "elements/core/bus_message.h"
#include "elements/core/element.h"
#include "elements/core/private_query.h"
#include "elements/formats/live.h"
#include "elements/formats/recording_events.h"
#include "kernels/base/error.h"
#include "pipelines/command/disk_space.h"
#include "pipelines/command/messages.h"
#include "pipelines/command/notes.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

constexpr GstClockTime kDrawInterval = GST_SECOND / 4;
constexpr GstClockTime kSyncInterval = 2 * GST_SECOND;
// How long the rows from before a failure may take to reach the output.
constexpr GstClockTime kLongestDrain = 5 * GST_SECOND;

bool is_source(gpointer element) { return GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SOURCE); }

// The pipeline may have stopped meanwhile, and a stopped fdsrc cannot take the event.
void end_source(GstElement* source) {
  GST_STATE_LOCK(source);
  if (GST_STATE(source) >= GST_STATE_PAUSED) gst_element_send_event(source, new_interrupt_event());
  GST_STATE_UNLOCK(source);
}

GstClockTime time_until(GstClockTime deadline) {
  return deadline - std::min(deadline, gst_util_get_timestamp());
}

}  // namespace

Player::Player(const Pipeline& pipeline, const Request& request, const Inputs& inputs, Output* output)
    : pipeline_(pipeline),
      request_(request),
      inputs_(inputs),
      output_(output),
      bus_(own(gst_element_get_bus(pipeline.get()))),
      progress_(pipeline, request, inputs) {
  const std::string live = request.flags.contains("live") ? request.flags.at("live") : "auto";
  for (const Input& input : inputs)
    may_be_live_.emplace_back(live == "auto" ? !input.is_file() : live == "yes");
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr; child = child->next) {
    if (!is_source(child->data)) continue;
    give_name(GST_ELEMENT(child->data));
    mark_cut_off_ends(GST_ELEMENT(child->data));
  }
  if (output != nullptr) {
    guard_disk_space(pipeline, *output, progress_);
    output->attach(pipeline);
  }
  const auto handler = [](GstBus*, GstMessage* message, gpointer self) {
    static_cast<Player*>(self)->note_at_once(message);
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(bus_.get(), handler, this, nullptr);
  on_interrupt_.emplace([this] { return interrupt(); });
}

Player::~Player() {
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  senders_.clear();
  gst_bus_set_sync_handler(bus_.get(), nullptr, nullptr, nullptr);
}

Summary Player::play() {
  // Rows on the same terminal show the progress themselves.
  const bool prints_rows =
      output_ != nullptr && request_.output == kStandardStream && isatty(STDOUT_FILENO) != 0;
  const bool draws = !request_.quiet && !prints_rows && isatty(STDERR_FILENO) != 0 &&
                     std::ranges::all_of(inputs_, &Input::is_file);
  const auto interval = [&] { return draws && !may_be_live() ? kDrawInterval : kSyncInterval; };
  const bool started = gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  Summary summary;
  for (GstClockTime tick = gst_util_get_timestamp() + interval();;) {
    const auto message = own(gst_bus_timed_pop(bus_.get(), started ? time_until(tick) : 0));
    if (!message && !started) throw Error("{}: the pipeline did not start", inputs_.front().name());
    if (!message) {
      if (draws && !may_be_live()) bar_.draw(progress_.share_done());
      if (output_ != nullptr) output_->sync();
      tick = gst_util_get_timestamp() + interval();
      continue;
    }
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) break;
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR && !is_hang_up(message.get())) {
      if (may_be_live()) drain_after(message.get());
      throw_error(diagnose(message.get()));
    }
    note(message.get(), summary);
  }
  bar_.clear();
  return summary;
}

void Player::note(GstMessage* message, Summary& summary) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
    bar_.clear();
    print_note("warning", diagnose(message).text(OptionStyle::flag));
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_APPLICATION) {
    end_live_inputs();
  } else if (const Diagnostic* phrase = diagnostic_of(message);
             phrase != nullptr && phrase->code == Code::summary) {
    summary[label_of(message)].push_back(*phrase);
  }
}

void Player::note_at_once(GstMessage* message) {
  GstObject* sender = GST_MESSAGE_SRC(message);
  if (gst_message_has_name(message, kReadsFileMessage)) may_be_live_[input_of(sender)] = false;
  if (gst_message_has_name(message, kReplaysMessage)) may_be_live_[input_of(sender)] = true;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR && is_source(sender)) has_read_failed_ = true;
}

// Answers NameQuery for an fdsrc, so that messages show the input's name and not its descriptor.
void Player::give_name(GstElement* source) {
  const Input& input = inputs_[input_of(source)];
  if (input.source().element != "fdsrc") return;
  add_probe(own(gst_element_get_static_pad(source, "src")).get(), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM,
            [&input](GstPadProbeInfo* info) {
              auto* question = parse_query<NameQuery>(GST_PAD_PROBE_INFO_QUERY(info));
              if (question != nullptr) question->name = input.name();
              return question != nullptr ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
            });
}

// Marks EOS as an interruption after a failed read, or when Ctrl-C has killed the program that feeds a pipe.
// The source sends a plain EOS then, and half a line would be taken for a row.
void Player::mark_cut_off_ends(GstElement* source) {
  const auto probe = [this, place = input_of(source)](GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_EOS && may_be_live_[place] &&
        (has_read_failed_ || was_interrupted())) {
      gst_event_unref(GST_PAD_PROBE_INFO_EVENT(info));
      GST_PAD_PROBE_INFO_DATA(info) = new_interrupt_event();
    }
    return GST_PAD_PROBE_OK;
  };
  add_probe(own(gst_element_get_static_pad(source, "src")).get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, probe);
}

// Sending EOS can block, so the signal thread only posts a request to play().
bool Player::interrupt() {
  if (!may_be_live()) return false;
  gst_bus_post(bus_.get(), gst_message_new_application(nullptr, gst_structure_new_empty("interrupt")));
  return true;
}

bool Player::may_be_live() const {
  return std::ranges::any_of(may_be_live_, [](const std::atomic<bool>& flag) { return flag.load(); });
}

// Reading a device that has hung up may fail with EIO. That is a normal end of the stream, not an error.
bool Player::is_hang_up(GstMessage* error) const {
  return factory_of(error) == "fdsrc" && has_hung_up(inputs_[input_of(GST_MESSAGE_SRC(error))].descriptor());
}

Diagnostic Player::diagnose(GstMessage* message) const {
  Diagnostic diagnostic = describe(message, inputs_, output_ != nullptr ? output_->name() : "");
  const std::string& hidden = output_ != nullptr ? output_->hidden_path() : "";
  if (!hidden.empty() && diagnostic.where.source.starts_with(hidden.substr(0, hidden.rfind('.'))))
    diagnostic.where.source = output_->name();
  return diagnostic;
}

// Live rows cannot be read again, so those from before a failure are let through to the output.
void Player::drain_after(GstMessage* error) {
  const GstClockTime deadline = gst_util_get_timestamp() + kLongestDrain;
  for (auto message = own(gst_message_ref(error));
       message && GST_MESSAGE_TYPE(message.get()) != GST_MESSAGE_EOS;
       message = own(
           gst_bus_timed_pop_filtered(bus_.get(), time_until(deadline),
                                      static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)))) {
    GstObject* sender = GST_MESSAGE_SRC(message.get());
    if (GST_OBJECT_FLAG_IS_SET(sender, GST_ELEMENT_FLAG_SINK)) return;
    // An early error leaves the pipeline paused, with the first rows waiting at the sink.
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    if (GST_STATE(pipeline_.get()) == GST_STATE_NULL) return;
    if (message.get() == error) end_live_inputs();
    // The queue ahead of an element that has failed passes nothing on, not even EOS.
    if (auto sink = own(gst_element_get_static_pad(GST_ELEMENT(sender), "sink"));
        sink && factory_of(message.get()).starts_with("sig"))
      senders_.emplace_back([pad = std::move(sink)] { gst_pad_send_event(pad.get(), gst_event_new_eos()); });
  }
}

// Sends EOS to the live sources; files are read to their end. Each gets a thread, because a source that is
// blocked waiting for another input handles EOS only after that input has ended.
void Player::end_live_inputs() {
  for (const GList* child = GST_BIN_CHILDREN(pipeline_.get()); child != nullptr; child = child->next) {
    if (is_source(child->data) && may_be_live_[input_of(child->data)])
      senders_.emplace_back(end_source, GST_ELEMENT(child->data));
  }
}

}  // namespace sig::command
