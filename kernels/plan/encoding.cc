#include "kernels/plan/encoding.h"

#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "kernels/plan/plan.h"
#include "kernels/plan/source.h"

template <>
struct nlohmann::adl_serializer<clsan::kernels::Formula> {
  static void to_json(json& out, const clsan::kernels::Formula& formula) {
    if (formula) out = *formula;
  }
  static void from_json(const json& in, clsan::kernels::Formula& formula) {
    if (!in.is_null()) formula = in.get<clsan::kernels::Polynomial>();
  }
};

namespace clsan::kernels {

// A struct is an array of its members, which is much quicker to decode than a map of them.
#define CLSAN_PUT(member) out.emplace_back(value.member);
#define CLSAN_GET(member) in.at(index++).get_to(value.member);
#define CLSAN_ENCODED(Type, ...)                                      \
  void to_json(nlohmann::json& out, const Type& value) {              \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(CLSAN_PUT, __VA_ARGS__)) \
  }                                                                   \
  void from_json(const nlohmann::json& in, Type& value) {             \
    size_t index = 0;                                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(CLSAN_GET, __VA_ARGS__)) \
  }

CLSAN_ENCODED(Step, op, number, operands, bits, is_signed)
CLSAN_ENCODED(Unit, source, options, directory, headers)
CLSAN_ENCODED(DeviceMacros, defined, undefined)
CLSAN_ENCODED(SourceLine, file, number, text)
CLSAN_ENCODED(FlatSource, text, origins, parse_arguments, build_options)
CLSAN_ENCODED(FlattenRequest, units, macros, address_bits)
CLSAN_ENCODED(FlattenReply, failure, source, included, doubtful)
CLSAN_ENCODED(PlanRequest, source, kernel)
CLSAN_ENCODED(Quotient, dividend, divisor)
CLSAN_ENCODED(Comparison, left, kind, right, is_signed, loop)
CLSAN_ENCODED(Parameter, name, object, is_signed, steers)
CLSAN_ENCODED(Object, name, space, parameter, size, element_size, read, written, staged, opaque,
              tracks_unset)
CLSAN_ENCODED(Hook, form, line, function, expression, repeatable, action, space, objects, open,
              address, offset, size, extent, alignment, exact, is_volatile, excused, staged, inert,
              own, peeks, builtin, types, certain, forced, meeting, same_in_all_groups, guards,
              guards_suffice)
CLSAN_ENCODED(Script, routines, variables)
CLSAN_ENCODED(Gap, what, why)
CLSAN_ENCODED(Field, name, offset, number, size, count)
CLSAN_ENCODED(Element, size, fields, typed)
CLSAN_ENCODED(Output, elements, unrepeatable, unportable, sees_groups, makes_integers, approximates,
              follows_pointers)
CLSAN_ENCODED(Plan, failure, refusal, output, kernel, parameters, objects, hooks, quotients, gaps,
              steered_by_groups, orders_by_atomics, orders_by_sub_group, text, script)

// MessagePack, unlike JSON text, carries source that is not valid UTF-8.
template <typename T>
std::string Encode(const T& value) {
  std::string bytes;
  nlohmann::json::to_msgpack(nlohmann::json(value), bytes);
  return bytes;
}

template <typename T>
std::optional<T> Decode(absl::string_view bytes) {
  try {
    return nlohmann::json::from_msgpack(bytes.begin(), bytes.end()).get<T>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

template std::string Encode(const DeviceMacros&);
template std::string Encode(const FlatSource&);
template std::string Encode(const FlattenRequest&);
template std::string Encode(const FlattenReply&);
template std::string Encode(const PlanRequest&);
template std::string Encode(const Plan&);
template std::optional<DeviceMacros> Decode(absl::string_view);
template std::optional<FlatSource> Decode(absl::string_view);
template std::optional<FlattenRequest> Decode(absl::string_view);
template std::optional<FlattenReply> Decode(absl::string_view);
template std::optional<PlanRequest> Decode(absl::string_view);
template std::optional<Plan> Decode(absl::string_view);

uint64_t ContentHash(absl::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace clsan::kernels
