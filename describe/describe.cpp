// Writes a machine description for regscope, from whichever LLVM it is linked against.
// docs/machines.md has the format, and how to build this.

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif

#include <map>

using namespace llvm;
using Numbers = std::vector<int64_t>;

namespace {

[[noreturn]] void fail(const Twine &message) {
  errs() << "describe: " << message << "\n";
  exit(2);
}

/// An empty function for one triple, processor and feature list. All facts are asked of it.
struct Subtarget {
  Triple triple;
  std::string cpu, features;
  const Target *target;
  LLVMContext context;
  Module module{"", context};
  TargetMachine *machine;
  MachineFunction *function;

  explicit Subtarget(StringRef spec) {
    SmallVector<StringRef, 3> fields;
    spec.split(fields, ':');
    fields.resize(3);
    triple = Triple(Triple::normalize(fields[0]));
    cpu = fields[1].str();
    features = fields[2].str();
#if LLVM_VERSION_MAJOR >= 21
    const Triple &name = triple;
#else
    const std::string &name = triple.str();
#endif
    std::string error;
    target = TargetRegistry::lookupTarget(name, error);
    if (!target)
      fail(error);
    machine = target->createTargetMachine(name, cpu, features, TargetOptions(), {});
    module.setDataLayout(machine->createDataLayout());
    auto *type = FunctionType::get(Type::getVoidTy(context), false);
    auto *empty = Function::Create(type, Function::ExternalLinkage, "f", module);
#if LLVM_VERSION_MAJOR >= 20
    auto *info = new MachineModuleInfo(machine);
#else
    auto *info = new MachineModuleInfo(static_cast<LLVMTargetMachine *>(machine));
#endif
    function = &info->getOrCreateMachineFunction(*empty);
  }

  const TargetSubtargetInfo &info() const { return function->getSubtarget(); }
  const TargetRegisterInfo &regs() const { return *info().getRegisterInfo(); }
  const TargetInstrInfo &insts() const { return *info().getInstrInfo(); }
};

/// A description has no entry for `$noreg`.
int64_t numberOf(unsigned reg) { return int64_t(reg) - 1; }

/// Packs numbers as `[first, count, step]`.
json::Array runs(const Numbers &numbers) {
  json::Array packed;
  for (size_t at = 0, count; at < numbers.size(); at += count) {
    int64_t step = at + 1 < numbers.size() ? numbers[at + 1] - numbers[at] : 1;
    for (count = 1; at + count < numbers.size(); ++count)
      if (numbers[at + count] - numbers[at + count - 1] != step)
        break;
    packed.push_back(json::Array{numbers[at], int64_t(count), step});
  }
  return packed;
}

struct RegisterFacts {
  std::string name;
  Numbers units, lanes, parts;
  /// Its name and its units are those of its parts, in order.
  bool isTuple = false;
};

class Describer {
  const Subtarget &main;
  bool hasAbiNames;
  const TargetRegisterInfo &regs = main.regs();
  std::unique_ptr<MCInstPrinter> printer;
  std::vector<RegisterFacts> facts;

  void findTuple(RegisterFacts &reg, const StringMap<int64_t> &numbers) {
    SmallVector<StringRef, 8> names;
    StringRef(reg.name).split(names, '_');
    RegisterFacts tuple{reg.name, {}, {}, {}, true};
    for (StringRef name : names) {
      if (names.size() == 1 || !numbers.count(name) || &facts[numbers.lookup(name)] >= &reg)
        return;
      tuple.parts.push_back(numbers.lookup(name));
      for (int64_t unit : facts[tuple.parts.back()].units) {
        auto found = find(reg.units, unit);
        if (found == reg.units.end())
          return;
        tuple.units.push_back(unit);
        tuple.lanes.push_back(reg.lanes[found - reg.units.begin()]);
      }
    }
    if (tuple.units.size() == reg.units.size())
      reg = tuple;
  }

  Numbers largestSubRegisters(unsigned reg) {
    std::vector<unsigned> all;
    for (MCSubRegIterator sub(reg, &regs); sub.isValid(); ++sub)
      all.push_back(*sub);
    Numbers largest;
    for (unsigned sub : all)
      if (none_of(all, [&](unsigned other) { return regs.isSubRegister(other, sub); }))
        largest.push_back(numberOf(sub));
    return largest;
  }

  /// How many tuples from `at` on are each the one before, moved along by `step`.
  size_t countTuples(size_t at, int64_t &step) {
    size_t count = 1;
    for (step = 1; at + count < facts.size(); ++count) {
      const RegisterFacts &last = facts[at + count - 1], &next = facts[at + count];
      if (!next.isTuple || next.lanes != last.lanes)
        break;
      int64_t shift = count == 1 ? next.parts[0] - last.parts[0] : step;
      Numbers moved = last.parts;
      for (int64_t &part : moved)
        part += shift;
      if (moved != next.parts)
        break;
      step = shift;
    }
    return count;
  }

  json::Object describeRegister(unsigned reg) {
    const RegisterFacts &own = facts[numberOf(reg)];
    json::Object entry{{"name", own.name}, {"units", own.units}};
    if (own.units.size() > 1)
      entry["lanes"] = own.lanes;
    Numbers parts = largestSubRegisters(reg);
    if (!parts.empty())
      entry["parts"] = parts;
    if (regs.getDwarfRegNum(reg, true) >= 0)
      entry["dwarf"] = int64_t(regs.getDwarfRegNum(reg, true));
    // A printer need not know a register that is in no class.
    if (hasAbiNames && any_of(regs.regclasses(), [&](auto *each) { return each->contains(reg); })) {
      std::string spelt;
      raw_string_ostream stream(spelt);
      printer->printRegName(stream, reg);
      if (!stream.str().empty() && spelt != own.name)
        entry["abiName"] = spelt;
    }
    return entry;
  }

  std::string mnemonic(unsigned opcode) {
#if LLVM_VERSION_MAJOR >= 12
    MCInst inst;
    inst.setOpcode(opcode);
#if LLVM_VERSION_MAJOR >= 20
    auto found = printer->getMnemonic(inst);
#else
    auto found = printer->getMnemonic(&inst);
#endif
    auto isPart = [](char c) { return isAlnum(c) || c == '.' || c == '_'; };
    if (found.first && found.second && !main.insts().get(opcode).isPseudo())
      return StringRef(found.first).ltrim().take_while(isPart).str();
#endif
    return "";
  }

  std::string operands(const MCInstrDesc &desc) {
    std::vector<std::string> words;
    for (const MCOperandInfo &operand : desc.operands()) {
#if LLVM_VERSION_MAJOR >= 22
      int id = main.insts().getOpRegClassID(operand);
#else
      int id = operand.isLookupPtrRegClass() ? -1 : operand.RegClass;
#endif
      words.push_back(id < 0 ? "-" : regs.getRegClassName(regs.getRegClass(id)));
    }
    return join(words, " ");
  }

  static json::Array flags(const MCInstrDesc &desc) {
    const std::pair<const char *, bool> all[] = {
        {"terminator", desc.isTerminator()}, {"barrier", desc.isBarrier()},
        {"return", desc.isReturn()},         {"call", desc.isCall()},
        {"branch", desc.isBranch()},         {"load", desc.mayLoad()},
        {"store", desc.mayStore()},          {"predicable", desc.isPredicable()},
        {"variadic", desc.isVariadic()},     {"pseudo", desc.isPseudo()}};
    json::Array set;
    for (const auto &flag : all)
      if (flag.second)
        set.push_back(flag.first);
    return set;
  }

  /// Those that pass a test, tuples aside: what holds for all of a tuple's parts holds for it.
  template <class Test> json::Array named(Test test) {
    Numbers found;
    for (unsigned reg = 1; reg < regs.getNumRegs(); ++reg)
      if (!facts[numberOf(reg)].isTuple && test(reg))
        found.push_back(numberOf(reg));
    return runs(found);
  }

  static json::Value describeClass(const Subtarget &subtarget, const TargetRegisterClass &each) {
    const TargetRegisterInfo &regs = subtarget.regs();
    Numbers order;
    for (unsigned reg : each.getRawAllocationOrder(*subtarget.function))
      order.push_back(numberOf(reg));
#if LLVM_VERSION_MAJOR >= 11
    // A class that cannot be spilled may have no alignment.
    int64_t align = regs.getSpillSize(each) && each.isAllocatable() ? regs.getSpillAlign(each).value() : 1;
#else
    int64_t align = regs.getSpillAlignment(each);
#endif
    return json::Object{{"name", regs.getRegClassName(&each)},
                        {"allocatable", each.isAllocatable()},
                        {"order", runs(order)},
                        {"spillSize", int64_t(regs.getSpillSize(each))},
                        {"spillAlign", align}};
  }

public:
  Describer(const Subtarget &main, bool hasAbiNames)
      : main(main), hasAbiNames(hasAbiNames), facts(regs.getNumRegs() - 1) {
    printer.reset(main.target->createMCInstPrinter(main.triple, 0, *main.machine->getMCAsmInfo(),
                                                   main.insts(), regs));
    if (!printer)
      fail("this target has no instruction printer");
    StringMap<int64_t> numbers;
    for (unsigned reg = 1; reg < regs.getNumRegs(); ++reg) {
      RegisterFacts &own = facts[numberOf(reg)];
      own.name = StringRef(regs.getName(reg)).lower();
      for (MCRegUnitMaskIterator unit(reg, &regs); unit.isValid(); ++unit) {
        own.units.push_back(static_cast<unsigned>((*unit).first));
        own.lanes.push_back((*unit).second.getAsInteger());
      }
      findTuple(own, numbers);
      numbers[own.name] = numberOf(reg);
    }
  }

  json::Array registers() {
    json::Array entries;
    for (size_t at = 0, count; at < facts.size(); at += count) {
      int64_t step;
      count = facts[at].isTuple ? countTuples(at, step) : 1;
      if (facts[at].isTuple)
        entries.push_back(json::Object{{"tuples", int64_t(count)},
                                       {"step", step},
                                       {"parts", facts[at].parts},
                                       {"lanes", facts[at].lanes}});
      else
        entries.push_back(describeRegister(at + 1));
    }
    return entries;
  }

  json::Array classes() {
    json::Array entries;
    for (const TargetRegisterClass *each : regs.regclasses())
      entries.push_back(describeClass(main, *each));
    return entries;
  }

  json::Array masks() {
    json::Array entries;
    for (size_t at = 0; at < regs.getRegMasks().size(); ++at) {
      const uint32_t *mask = regs.getRegMasks()[at];
      auto isKept = [&](unsigned reg) { return !MachineOperand::clobbersPhysReg(mask, reg); };
      entries.push_back(json::Object{{"name", StringRef(regs.getRegMaskNames()[at]).lower()},
                                     {"kept", named(isKept)}});
    }
    return entries;
  }

  /// Opcodes that differ only in name and mnemonic share an entry.
  json::Array opcodes() {
    const TargetInstrInfo &insts = main.insts();
    json::Array entries;
    std::vector<std::vector<std::string>> names;
    std::map<std::string, size_t> places;
    for (unsigned opcode = 0; opcode < insts.getNumOpcodes(); ++opcode) {
      const MCInstrDesc &desc = insts.get(opcode);
      json::Value entry = json::Object{{"flags", flags(desc)},
                                       {"results", int64_t(desc.getNumDefs())},
                                       {"size", int64_t(desc.getSize())},
                                       {"operands", operands(desc)}};
      auto place = places.emplace(formatv("{0}", entry).str(), entries.size());
      if (place.second) {
        entries.push_back(entry);
        names.emplace_back();
      }
      std::string spelt = mnemonic(opcode);
      names[place.first->second].push_back(insts.getName(opcode).str() +
                                           (spelt.empty() ? "" : ":" + spelt));
    }
    for (size_t at = 0; at < entries.size(); ++at)
      (*entries[at].getAsObject())["names"] = join(names[at], " ");
    return entries;
  }

  json::Value describe(const Subtarget &subtarget) {
    if (subtarget.regs().getNumRegs() != regs.getNumRegs())
      fail(subtarget.triple.str() + " has other registers than " + main.triple.str());
    const TargetFrameLowering &frame = *subtarget.info().getFrameLowering();
    BitVector reserved = subtarget.regs().getReservedRegs(*subtarget.function);
    Numbers saved;
    for (auto *reg = subtarget.regs().getCalleeSavedRegs(subtarget.function); reg && *reg; ++reg)
      saved.push_back(numberOf(*reg));
    json::Array ownClasses, callFrame;
    for (const TargetRegisterClass *each : regs.regclasses())
      if (describeClass(subtarget, *each) != describeClass(main, *each))
        ownClasses.push_back(describeClass(subtarget, *each));
    const TargetInstrInfo &insts = subtarget.insts();
    for (unsigned opcode : {insts.getCallFrameSetupOpcode(), insts.getCallFrameDestroyOpcode()})
      if (opcode < insts.getNumOpcodes())
        callFrame.push_back(insts.getName(opcode));
    // Some targets scavenge only in a function that has a frame.
    MachineFunction &function = *subtarget.function;
#if LLVM_VERSION_MAJOR >= 11
    function.getFrameInfo().CreateSpillStackObject(4, Align(1));
#else
    function.getFrameInfo().CreateSpillStackObject(4, 1);
#endif
    const TargetRegisterInfo &own = subtarget.regs();
    const char *scavenges = "never";
    if (own.requiresRegisterScavenging(function))
      scavenges = own.requiresFrameIndexScavenging(function) &&
                          !own.requiresFrameIndexReplacementScavenging(function)
                      ? "afterwards"
                      : "in-walk";
    const DataLayout &layout = subtarget.module.getDataLayout();
    json::Object entry{
        {"architecture", Triple::getArchTypeName(subtarget.triple.getArch())},
        {"triple", subtarget.triple.str()},
        {"cpu", subtarget.cpu},
        {"features", subtarget.features},
        {"addressSize", int64_t(layout.getPointerSize(layout.getAllocaAddrSpace()))},
        {"stackAlign", int64_t(frame.getStackAlignment())},
        {"growsUp", frame.getStackGrowthDirection() == TargetFrameLowering::StackGrowsUp},
        {"localArea", frame.getOffsetOfLocalArea()},
        {"scavenges", scavenges},
        {"callFrame", std::move(callFrame)},
        {"reserved", named([&](unsigned reg) { return reserved[reg]; })},
        {"calleeSaved", runs(saved)},
        {"classes", std::move(ownClasses)}};
    if (unsigned sp = subtarget.info().getTargetLowering()->getStackPointerRegisterToSaveRestore())
      entry["stackPointer"] = numberOf(sp);
    return entry;
  }
};

/// One entry to a line, so that two descriptions can be compared.
void writeList(StringRef key, const json::Array &entries) {
  outs() << ",\n\"" << key << "\":[";
  for (const json::Value &entry : entries)
    outs() << (&entry == &entries.front() ? "\n" : ",\n") << entry;
  outs() << "\n]";
}

} // namespace

int main(int count, char **arguments) {
  // For a target whose printer has no `printRegName`.
  bool hasAbiNames = count < 2 || StringRef(arguments[1]) != "--no-abi-names";
  int start = hasAbiNames ? 1 : 2;
  if (count <= start || arguments[start][0] == '-')
    fail("usage: describe [--no-abi-names] TRIPLE[:CPU[:FEATURES]]... > machine.json");
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  const Subtarget &first = *new Subtarget(arguments[start]);
  Describer describer(first, hasAbiNames);
  json::Array subtargets;
  for (int at = start; at < count; ++at)
    subtargets.push_back(describer.describe(*new Subtarget(arguments[at])));

  outs() << "{\"regscopeMachine\":1,\"llvm\":" << LLVM_VERSION_MAJOR;
  writeList("subtargets", subtargets);
  writeList("registers", describer.registers());
  writeList("classes", describer.classes());
  writeList("masks", describer.masks());
  writeList("opcodes", describer.opcodes());
  outs() << "}\n";
}
