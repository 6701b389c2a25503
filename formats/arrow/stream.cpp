#include "formats/arrow/stream.h"

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>

namespace sig::arrow {
namespace {

// The private data of an exported schema or array. A consumer may move a child out and keep it for longer.
template <class T>
struct Exported {
  std::vector<std::string> texts;
  std::vector<const void*> buffers;
  std::vector<std::shared_ptr<const void>> owners;
  std::vector<Owned<T>> parts;  // The children, and then any dictionary.
  std::vector<T*> pointers;
};

void describe(const Data& data, Exported<ArrowSchema>& own, ArrowSchema& out) {
  own.texts = {data.format, data.name, data.metadata};
  out.format = own.texts[0].c_str();
  out.name = own.texts[1].c_str();
  out.metadata = data.metadata.empty() ? nullptr : own.texts[2].data();
  out.flags = data.flags;
}

void describe(const Data& data, Exported<ArrowArray>& own, ArrowArray& out) {
  own.buffers = data.buffers;
  own.owners = data.owners;
  out.length = data.length;
  out.null_count = data.null_count;
  out.offset = data.offset;
  out.n_buffers = std::ssize(own.buffers);
  out.buffers = own.buffers.data();
}

template <class T>
void export_data(const Data& data, T& out) {
  auto own = std::make_unique<Exported<T>>();
  own->parts.reserve(data.children.size() + data.dictionary.size());
  for (const std::vector<Data>* list : {&data.children, &data.dictionary}) {
    for (const Data& part : *list)
      export_data<T>(part, *own->pointers.emplace_back(&own->parts.emplace_back()));
  }
  out = {};
  describe(data, *own, out);
  out.n_children = std::ssize(data.children);
  out.children = own->pointers.data();
  out.dictionary = data.dictionary.empty() ? nullptr : own->pointers.back();
  out.private_data = own.release();
  out.release = [](T* self) {
    delete static_cast<Exported<T>*>(self->private_data);
    self->release = nullptr;
  };
}

struct ExportedStream {
  std::vector<Data> batches;
  size_t next = 0;

  static ExportedStream& of(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }
};

template <class T>
int try_export(const Data& data, T* out) noexcept {
  try {
    export_data(data, *out);
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

}  // namespace

Data import_data(const ArrowSchema& schema, const ArrowArray* array,
                 const std::shared_ptr<const void>& owner) {
  Data data;
  data.name = schema.name != nullptr ? schema.name : "";
  data.format = schema.format;
  data.metadata = copy_metadata(schema.metadata);
  data.flags = schema.flags;
  if (array != nullptr) {
    if (array->n_children != schema.n_children ||
        (array->dictionary == nullptr) != (schema.dictionary == nullptr))
      throw std::runtime_error("a batch of the Arrow stream does not match its schema");
    data.length = array->length;
    data.null_count = array->null_count;
    data.offset = array->offset;
    data.buffers.assign(array->buffers, array->buffers + array->n_buffers);
    data.owners = {owner};
  }
  for (int64_t i = 0; i < schema.n_children; ++i)
    data.children.push_back(
        import_data(*schema.children[i], array != nullptr ? array->children[i] : nullptr, owner));
  if (schema.dictionary != nullptr)
    data.dictionary.push_back(
        import_data(*schema.dictionary, array != nullptr ? array->dictionary : nullptr, owner));
  return data;
}

std::shared_ptr<const ArrowArray> export_array(const Data& data) {
  auto array = std::make_shared<Owned<ArrowArray>>();
  export_data<ArrowArray>(data, *array);
  return array;
}

void export_stream(std::vector<Data> batches, ArrowArrayStream* out) {
  out->private_data = new ExportedStream{std::move(batches)};
  out->get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return try_export(ExportedStream::of(self).batches.front(), schema);
  };
  out->get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    auto& [all, next] = ExportedStream::of(self);
    *array = {};
    return next < all.size() && !all[next].buffers.empty() ? try_export(all[next++], array) : 0;
  };
  out->get_last_error = [](ArrowArrayStream* /*self*/) -> const char* { return nullptr; };
  out->release = [](ArrowArrayStream* self) {
    delete &ExportedStream::of(self);
    self->release = nullptr;
  };
}

InputStream::InputStream(Data first, std::function<std::optional<Data>()> more) : more_(std::move(more)) {
  export_stream({std::move(first)}, &stream_);
}

void InputStream::check(int status) {
  if (status == 0) return;
  const char* cause = stream_.get_last_error(&stream_);
  throw std::runtime_error("the Arrow stream failed: " +
                           (cause != nullptr ? cause : std::generic_category().message(status)));
}

const ArrowSchema& InputStream::schema() {
  if (stream_.release == nullptr) throw std::runtime_error("the Arrow stream has already been read");
  if (schema_.release == nullptr) check(stream_.get_schema(&stream_, &schema_));
  return schema_;
}

std::shared_ptr<const ArrowArray> InputStream::next() {
  if (has_ended_) return nullptr;
  schema();
  auto batch = std::make_shared<Owned<ArrowArray>>();
  check(stream_.get_next(&stream_, batch.get()));
  if (batch->release == nullptr && more_) {
    // The first batch is released, like any other, once its reader is done with it.
    ExportedStream::of(&stream_).batches.clear();
    if (const std::optional<Data> data = more_()) export_data<ArrowArray>(*data, *batch);
  }
  has_ended_ = batch->release == nullptr;
  return has_ended_ ? nullptr : batch;
}

std::vector<Data> InputStream::take_all() {
  std::vector<Data> batches;
  while (const auto batch = next()) batches.push_back(import_data(schema(), batch.get(), batch));
  if (batches.empty()) batches.push_back(import_data(schema(), nullptr, nullptr));
  return batches;
}

// A count of pairs, and then the length and the bytes of each key and value.
std::string copy_metadata(const char* metadata) {
  if (metadata == nullptr) return "";
  const char* end = metadata;
  const auto take_number = [&] {
    int32_t number = 0;
    std::memcpy(&number, std::exchange(end, end + sizeof number), sizeof number);
    return number;
  };
  for (int32_t texts = 2 * take_number(); texts > 0; --texts) {
    const int32_t size = take_number();
    end += size;
  }
  return {metadata, end};
}

}  // namespace sig::arrow
